// Pure helpers that the smkit packages share. Not part of the documented API.
export * from "./bfloat16.ts";
export * from "./decode-text.ts";
export * from "./errors.ts";
export * from "./memoize.ts";
export * from "./suggest.ts";
export * from "./sum.ts";
export * from "./text.ts";
export * from "./version.ts";
