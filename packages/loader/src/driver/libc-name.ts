export const LIBC_NAME: string = process.platform === "win32" ? "msvcrt.dll" : "libc.so.6";
