// SPVDSL_EACH(f, Struct, members...) applies f(Struct, member) to each of up to 64 members.
//
// MSVC's default preprocessor has no __VA_OPT__, so the members are counted. It also passes __VA_ARGS__ on as one
// argument, unless the call is itself an argument, which is what SPVDSL_RESCAN is for.
#pragma once

// clang-format off
#define SPVDSL_RESCAN(text) text
#define SPVDSL_65TH(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, a20, a21, \
    a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, \
    a44, a45, a46, a47, a48, a49, a50, a51, a52, a53, a54, a55, a56, a57, a58, a59, a60, a61, a62, a63, a64, n, ...) \
    n
#define SPVDSL_COUNT(...) SPVDSL_RESCAN(SPVDSL_65TH(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, \
    51, 50, 49, 48, 47, 46, 45, 44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, \
    23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0))
#define SPVDSL_EACH_OF(count) SPVDSL_EACH_PASTED(count)
#define SPVDSL_EACH_PASTED(count) SPVDSL_EACH_JOINED(count)
#define SPVDSL_EACH_JOINED(count) SPVDSL_EACH_##count
#define SPVDSL_EACH(f, S, ...) SPVDSL_RESCAN(SPVDSL_EACH_OF(SPVDSL_COUNT(__VA_ARGS__))(f, S, __VA_ARGS__))

#define SPVDSL_EACH_1(f, S, m) f(S, m)
#define SPVDSL_EACH_2(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_1(f, S, __VA_ARGS__))
#define SPVDSL_EACH_3(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_2(f, S, __VA_ARGS__))
#define SPVDSL_EACH_4(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_3(f, S, __VA_ARGS__))
#define SPVDSL_EACH_5(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_4(f, S, __VA_ARGS__))
#define SPVDSL_EACH_6(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_5(f, S, __VA_ARGS__))
#define SPVDSL_EACH_7(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_6(f, S, __VA_ARGS__))
#define SPVDSL_EACH_8(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_7(f, S, __VA_ARGS__))
#define SPVDSL_EACH_9(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_8(f, S, __VA_ARGS__))
#define SPVDSL_EACH_10(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_9(f, S, __VA_ARGS__))
#define SPVDSL_EACH_11(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_10(f, S, __VA_ARGS__))
#define SPVDSL_EACH_12(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_11(f, S, __VA_ARGS__))
#define SPVDSL_EACH_13(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_12(f, S, __VA_ARGS__))
#define SPVDSL_EACH_14(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_13(f, S, __VA_ARGS__))
#define SPVDSL_EACH_15(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_14(f, S, __VA_ARGS__))
#define SPVDSL_EACH_16(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_15(f, S, __VA_ARGS__))
#define SPVDSL_EACH_17(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_16(f, S, __VA_ARGS__))
#define SPVDSL_EACH_18(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_17(f, S, __VA_ARGS__))
#define SPVDSL_EACH_19(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_18(f, S, __VA_ARGS__))
#define SPVDSL_EACH_20(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_19(f, S, __VA_ARGS__))
#define SPVDSL_EACH_21(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_20(f, S, __VA_ARGS__))
#define SPVDSL_EACH_22(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_21(f, S, __VA_ARGS__))
#define SPVDSL_EACH_23(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_22(f, S, __VA_ARGS__))
#define SPVDSL_EACH_24(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_23(f, S, __VA_ARGS__))
#define SPVDSL_EACH_25(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_24(f, S, __VA_ARGS__))
#define SPVDSL_EACH_26(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_25(f, S, __VA_ARGS__))
#define SPVDSL_EACH_27(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_26(f, S, __VA_ARGS__))
#define SPVDSL_EACH_28(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_27(f, S, __VA_ARGS__))
#define SPVDSL_EACH_29(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_28(f, S, __VA_ARGS__))
#define SPVDSL_EACH_30(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_29(f, S, __VA_ARGS__))
#define SPVDSL_EACH_31(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_30(f, S, __VA_ARGS__))
#define SPVDSL_EACH_32(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_31(f, S, __VA_ARGS__))
#define SPVDSL_EACH_33(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_32(f, S, __VA_ARGS__))
#define SPVDSL_EACH_34(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_33(f, S, __VA_ARGS__))
#define SPVDSL_EACH_35(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_34(f, S, __VA_ARGS__))
#define SPVDSL_EACH_36(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_35(f, S, __VA_ARGS__))
#define SPVDSL_EACH_37(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_36(f, S, __VA_ARGS__))
#define SPVDSL_EACH_38(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_37(f, S, __VA_ARGS__))
#define SPVDSL_EACH_39(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_38(f, S, __VA_ARGS__))
#define SPVDSL_EACH_40(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_39(f, S, __VA_ARGS__))
#define SPVDSL_EACH_41(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_40(f, S, __VA_ARGS__))
#define SPVDSL_EACH_42(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_41(f, S, __VA_ARGS__))
#define SPVDSL_EACH_43(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_42(f, S, __VA_ARGS__))
#define SPVDSL_EACH_44(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_43(f, S, __VA_ARGS__))
#define SPVDSL_EACH_45(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_44(f, S, __VA_ARGS__))
#define SPVDSL_EACH_46(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_45(f, S, __VA_ARGS__))
#define SPVDSL_EACH_47(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_46(f, S, __VA_ARGS__))
#define SPVDSL_EACH_48(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_47(f, S, __VA_ARGS__))
#define SPVDSL_EACH_49(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_48(f, S, __VA_ARGS__))
#define SPVDSL_EACH_50(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_49(f, S, __VA_ARGS__))
#define SPVDSL_EACH_51(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_50(f, S, __VA_ARGS__))
#define SPVDSL_EACH_52(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_51(f, S, __VA_ARGS__))
#define SPVDSL_EACH_53(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_52(f, S, __VA_ARGS__))
#define SPVDSL_EACH_54(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_53(f, S, __VA_ARGS__))
#define SPVDSL_EACH_55(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_54(f, S, __VA_ARGS__))
#define SPVDSL_EACH_56(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_55(f, S, __VA_ARGS__))
#define SPVDSL_EACH_57(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_56(f, S, __VA_ARGS__))
#define SPVDSL_EACH_58(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_57(f, S, __VA_ARGS__))
#define SPVDSL_EACH_59(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_58(f, S, __VA_ARGS__))
#define SPVDSL_EACH_60(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_59(f, S, __VA_ARGS__))
#define SPVDSL_EACH_61(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_60(f, S, __VA_ARGS__))
#define SPVDSL_EACH_62(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_61(f, S, __VA_ARGS__))
#define SPVDSL_EACH_63(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_62(f, S, __VA_ARGS__))
#define SPVDSL_EACH_64(f, S, m, ...) f(S, m) SPVDSL_RESCAN(SPVDSL_EACH_63(f, S, __VA_ARGS__))
// clang-format on
