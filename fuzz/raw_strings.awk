# Writes each raw string of a C++ file to a file whose name starts with $stem.
{ text = text $0 "\n" }
END {
  count = split(text, parts, /R"\(/)
  for (i = 2; i <= count; ++i) {
    out = ENVIRON["stem"] "_" i
    printf "%s", substr(parts[i], 1, index(parts[i], ")\"") - 1) > out
    close(out)
  }
}
