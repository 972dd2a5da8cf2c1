# Writes the manual's sections on commands and options, from the output of
# "fleetstate COMMAND --help" for each command. An option that several commands
# word alike is described once.

function roff(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  return "\\&" text
}

function item(flag, help) {
  return ".TP\n.B " roff(flag) "\n" roff(toupper(substr(help, 1, 1)) substr(help, 2)) "."
}

/^usage: / { usage[++commands] = substr($0, 19); part = "text"; next }
/^(options|example):$/ { part = $0; next }
part == "text" && $0 == "" { if (text[commands]) text[commands] = text[commands] ".PP\n"; next }
part == "text" { text[commands] = text[commands] roff($0) (text[commands] ? "" : ".") "\n"; next }
$0 == "" || /--help/ { next }
part == "example:" { example[commands] = substr($0, 3); next }
/^  -/ {
  match($0, /^  (-., )?--[^ ]+( [A-Z][A-Z,.=:]*( |$))?/)
  owner[++options] = commands
  flag[options] = substr($0, 3, RLENGTH - 2)
  sub(/ $/, "", flag[options])
  $0 = substr($0, RLENGTH + 1)
}
{ sub(/^ +/, ""); help[options] = help[options] (help[options] ? " " : "") $0 }

END {
  for (o = 1; o <= options; o++) users[flag[o], help[o]]++
  for (c = 1; c <= commands; c++) {
    printf ".SS %s\n%s", roff(usage[c]), text[c]
    shared = ""
    for (o = 1; o <= options; o++) {
      if (owner[o] != c) continue
      split(flag[o], word, " ")
      if (users[flag[o], help[o]] < 3 || word[1] == "--json") print item(flag[o], help[o])
      else shared = shared (shared ? ", " : "") word[1]
    }
    if (shared) print ".PP\nAlso: " roff(shared) "."
    print ".PP\nExample: " roff(example[c])
  }
  print ".SH SHARED OPTIONS"
  for (o = 1; o <= options; o++)
    if (users[flag[o], help[o]] >= 3 && flag[o] != "--json" && !told[flag[o], help[o]]++) print item(flag[o], help[o])
}
