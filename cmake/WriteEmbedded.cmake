# Script mode: writes FILES, named relative to ROOT, as the C++ source OUTPUT. See Embed.cmake.
set(arrays "")
set(entries "")
set(index 0)
foreach(path IN LISTS FILES)
    file(RELATIVE_PATH name "${ROOT}" "${path}")
    file(READ "${path}" hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(APPEND arrays "const unsigned char file${index}[] = {${bytes}0};\n")
    string(APPEND entries "{\"${name}\", {reinterpret_cast<const char*>(file${index}), sizeof file${index} - 1}},\n")
    math(EXPR index "${index} + 1")
endforeach()
file(WRITE "${OUTPUT}" "#include \"support/embedded.hpp\"
namespace {
${arrays}}
klens::EmbeddedFiles klens::embedded_${NAME}() {
static const EmbeddedFile files[] = {
${entries}};
return files;
}
")
