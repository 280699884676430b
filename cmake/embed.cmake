# cmake -DROOT=dir -DFILES=a,b -DOUTPUT=file.c -P embed.cmake: writes the table of support/embedded.h.
string(REPLACE "," ";" FILES "${FILES}")
list(LENGTH FILES count)
set(arrays "")
set(rows "")
foreach(path IN LISTS FILES)
  file(READ "${ROOT}/${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(MAKE_C_IDENTIFIER "${path}" name)
  string(APPEND arrays "static const unsigned char ${name}[] = {${bytes}0};\n")
  string(APPEND rows "    {\"${path}\", (const char *)${name}},\n")
endforeach()
file(WRITE "${OUTPUT}"
  "#include \"support/embedded.h\"\n${arrays}const wfi_embedded_file wfi_embedded_files[] = {\n${rows}};\n"
  "const int wfi_embedded_count = ${count};\n")
