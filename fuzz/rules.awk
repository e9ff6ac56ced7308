# Writes each shader of a file in tests/glsl/rules to a file whose name starts with $stem.
/^@/ {
  head = "//! automatic " ($2 == "vert" ? "vertex" : $2 == "frag" ? "fragment" : $2 == "comp" ? "" : $2) "\n#version " $3
  for (i = 4; i <= NF; ++i) {
    if ($i !~ /^vulkan/) head = head ($i == "es" ? " es" : "\n#extension " $i " : require")
  }
  next
}
/^\+/ { head = head "\n" substr($0, 2); next }
/^(    |\/\/|$)/ { next }
{
  gsub(/\\n/, "\n")
  if (!/void main/) $0 = (sub(/\|\|\|/, "\nvoid main() {\n") ? "" : "void main() {\n") $0 "\n}"
  out = ENVIRON["stem"] "_" NR
  print head "\n" $0 > out
  close(out)
}
