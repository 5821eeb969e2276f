"""Writing the defaults and rules of types as a source file in Go or TypeScript."""
