module example.com/acme

go 1.19

require google.golang.org/protobuf v1.28.1

// Debian's copy, which matches its protoc-gen-go and needs no download.
replace google.golang.org/protobuf => /usr/share/gocode/src/google.golang.org/protobuf
