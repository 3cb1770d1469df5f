// A file that may contain device code is either read or listed under `skipped`.
import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync, zstdCompressSync } from "node:zlib";
import { scan } from "@smkit/scan";
import { describe, expect, test } from "vitest";
import { createTempDirectory, type Files } from "../../../tests/support/temp-directory.ts";
import { readFixture, readImage } from "../../image/test/fixtures.ts";
import { createTarball, createZip, readInput } from "./inputs.ts";

const LIBRARY = readInput("libmark.so");
const LFS_POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 1000\n`;
const HTML_PAGE =
  "<!DOCTYPE html>\n<html><head><title>404 Not Found</title></head><body>Not Found</body></html>";
const SCRIPT_LINE = Buffer.from("#!/usr/bin/env python3\n");

const readArchive = (name: string) => readFixture(`archives/${name}`);
const zeroTail = (bytes: Buffer, start: number) => Buffer.from(bytes).fill(0, start);

/** Returns the relative paths of the files with modules, and the reason for each skipped file. */
async function scanRoot(root: string) {
  const { files, skipped } = (await scan([root]))[0]!;
  const toRelativePath = (path: string) => path.slice(root.length + 1);
  return {
    read: files.filter(({ modules }) => modules.length > 0).map(({ path }) => toRelativePath(path)),
    skipped: Object.fromEntries(skipped!.map(({ path, reason }) => [toRelativePath(path), reason])),
  };
}
const scanFiles = (files: Files) => scanRoot(createTempDirectory(files));

describe.each([
  "mark.tar.xz",
  "mark.tar.lzma",
  "mark-v7.tar.gz",
  "mark-skippable.tar.zst",
  "mark-long.tar.zst",
  "mark-xz.deb",
  "mark-zstd.deb",
  "mark-xz.rpm",
  "mark-zstd.rpm",
  "mark.pyz",
])("%s", (name) => {
  const bytes = readArchive(name);

  test("is read, in a directory and in another archive", async () => {
    const member = `${name}!/usr/lib/libmark.so.3`;
    expect(await scanFiles({ [name]: bytes })).toEqual({ read: [member], skipped: {} });
    const nested = await scanFiles({ "outer.tgz": await createTarball({ [name]: bytes }) });
    expect(nested).toEqual({ read: [`outer.tgz!/${member}`], skipped: {} });
  });

  test("is skipped when it is truncated", async () => {
    for (const length of [1, 70, bytes.length >> 1, bytes.length - 3]) {
      const { skipped } = await scanFiles({ [name]: bytes.subarray(0, length) });
      expect(Object.keys(skipped), `${length} bytes`).toContain(name);
    }
  });
});

test("corrupt bzip2 data is named, with its position", async () => {
  const { skipped } = await scanFiles({
    "a.tar.bz2": Buffer.from(readInput("libmark-3.1-0.tar.bz2")).fill(0xff, 60, 90),
  });
  expect(skipped["a.tar.bz2"]).toMatch(/^The archive is corrupt \(invalid bzip2 data near byte \d+\)/);
});

test.each([
  ["a script", SCRIPT_LINE],
  ["a program", readInput("libstubs.so")],
  ["unknown data", Buffer.alloc(100_000, 7)],
])("a zip that is concatenated to %s is read", async (_, prefix) => {
  for (const zip of [createZip({ "mark/_mark.so": LIBRARY }), readInput("zip64.whl")]) {
    const { read, skipped } = await scanFiles({ app: Buffer.concat([prefix, zip]) });
    expect([read.at(-1), skipped]).toEqual(["app!/mark/_mark.so", {}]);
  }
});

test("every frame of a zstd stream is read", async () => {
  const frames = [LIBRARY.subarray(0, 5000), LIBRARY.subarray(5000)].map((part) => zstdCompressSync(part));
  expect(await scanFiles({ "ext.so.zst": Buffer.concat(frames) })).toEqual({
    read: ["ext.so.zst"],
    skipped: {},
  });
});

test.each([
  ["ext.so", LFS_POINTER, /Git LFS pointer/],
  ["ext.a", LFS_POINTER, /Git LFS pointer/],
  ["program", LFS_POINTER, /Git LFS pointer/],
  ["ext.so.1", HTML_PAGE, /HTML/],
  ["ext.node", HTML_PAGE, /HTML/],
  ["ext.deb", HTML_PAGE, /HTML/],
  [
    "ext.dll",
    '{ "message": "Not Found", "documentation_url": "https://example.com/rest", "status": 404 }',
    /Invalid signature/,
  ],
  ["ext.so.gz", gzipSync(HTML_PAGE), /HTML/],
  ["ext.so.gz", gzipSync(LIBRARY).subarray(0, 2000), /truncated/],
  ["unnamed", gzipSync(LIBRARY).subarray(0, 2000), /truncated/],
  ["ext.so", zeroTail(LIBRARY, LIBRARY.length >> 1), /Corrupt/],
  ["ext.so", zeroTail(LIBRARY, LIBRARY.length - 64), /Corrupt/],
  ["ext.o", zeroTail(readInput("mark.o"), 6000), /Corrupt/],
  ["ext.obj", zeroTail(readInput("windows.obj"), 9000), /Corrupt/],
  ["ext.tar.gz", Buffer.alloc(4096), /Invalid signature/],
  ["thin.a", readArchive("thin.a"), /thin archive/],
  ["unnamed", readArchive("mark.7z"), /7z/],
  ["unnamed", readArchive("mark.squashfs"), /SquashFS/],
  ["install.sh", Buffer.concat([SCRIPT_LINE, readArchive("mark.tar.xz")]), /binary payload/],
  [
    "unnamed",
    Array.from({ length: 9 }).reduce<Buffer>((bytes) => gzipSync(bytes), LIBRARY),
    /the limit is 8 levels/,
  ],
])("%s is skipped, with the reason: %#", async (name, content, reason) => {
  const files = { "good.cubin": readImage("sm_90-cuda13.0.cubin"), [name]: content };
  const expected = { read: ["good.cubin"], skipped: { [name]: expect.stringMatching(reason) } };
  expect(await scanFiles(files)).toEqual(expected);
  const { skipped } = await scanFiles({ "a.zip": createZip(files) });
  expect(Object.values(skipped)).toEqual([expect.stringMatching(reason)]);
});

test("a zero-filled fatbin section is an error, though the file's tables are intact", async () => {
  const library = readInput("windows.dll");
  const { skipped } = await scanFiles({
    "ext.dll": zeroTail(library, library.indexOf("\x50\xed\x55\xba", "latin1")),
  });
  expect(skipped).toEqual({ "ext.dll": expect.stringContaining("zero-filled") });
});

test("a tar whose later members are zero-filled is skipped", async () => {
  const tar = gunzipSync(
    await createTarball({ README: "text", "ext.so": Buffer.concat([LIBRARY], 200_000) }),
  );
  expect((await scanFiles({ "a.tar": tar })).skipped).toEqual({});
  expect((await scanFiles({ "a.tar": zeroTail(tar, 1024) })).skipped).toEqual({
    "a.tar": expect.stringContaining("zero-filled"),
  });
});

test("files that validly have a binary's name, and test data, are not skipped", async () => {
  const truncatedGzip = gzipSync("text ".repeat(100)).subarray(0, 20);
  const files = {
    "libc.so": "/* GNU ld script */\nGROUP ( libc.so.6 )\n",
    "libm.a": "GROUP ( libm-2.36.a libmvec.a )\n",
    "libz.so": "libz.so.1",
    "man/ld.so.8.gz": gzipSync('.\\" A manual page\n.TH ld.so 8\n'),
    "darwin/addon.node": Buffer.concat([Buffer.from("cffaedfe", "hex"), Buffer.alloc(100, 1)]),
    "darwin/ext.so": Buffer.concat([Buffer.from("cffaedfe", "hex"), Buffer.alloc(100, 1)]),
    "._ext.so": Buffer.from("00051607", "hex"),
    "mesh.node": "1 0.5 0.5\n".repeat(20),
    "model.safetensors": LFS_POINTER,
    "table.csv.gz": truncatedGzip,
    "tests/data/broken.tar.gz": truncatedGzip,
    "tests/data/sample.7z": readArchive("mark.7z"),
    "tests/data/empty.so": "",
  };
  expect(await scanFiles(files)).toEqual({ read: [], skipped: {} });
  expect(await scanFiles({ "a.tgz": await createTarball(files) })).toEqual({ read: [], skipped: {} });
});

describe("a symbolic link", () => {
  test("that dangles is skipped only if a file imports it", async () => {
    const root = createTempDirectory({ "ext.so": LIBRARY });
    for (const name of ["libcudart.so.12", "libunused.so"]) symlinkSync("missing", join(root, name));
    expect((await scanRoot(root)).skipped).toEqual({ "libcudart.so.12": expect.stringContaining("ext.so") });
  });

  test("whose target cannot be looked up is skipped", async () => {
    const root = createTempDirectory({});
    symlinkSync("a".repeat(300), join(root, "ext.so"));
    expect((await scanRoot(root)).skipped).toEqual({ "ext.so": expect.stringContaining("ENAMETOOLONG") });
  });

  test("into a directory without permission is skipped", async ({ skip, onTestFinished }) => {
    skip(!process.getuid?.(), "permissions do not apply to root or on Windows");
    const [root, store] = [createTempDirectory({}), createTempDirectory({ "ext.so": LIBRARY })];
    symlinkSync(join(store, "ext.so"), join(root, "ext.so"));
    chmodSync(store, 0);
    onTestFinished(() => chmodSync(store, 0o700));
    expect((await scanRoot(root)).skipped).toEqual({ "ext.so": expect.stringContaining("permission") });
  });
});
