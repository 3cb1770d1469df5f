import { createHash } from "node:crypto";
import { constants, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { type Decode, entryBytes, type ImageEntry, LIMITS, readEntry, readModule } from "@smkit/image";
import { setSimdEnabled } from "@smkit/image/support";
import * as fc from "fast-check";
import { compressSync } from "lz4-napi";
import { afterEach, expect, test } from "vitest";
import { readImage } from "./fixtures.ts";

/** An entry that holds `data` as the reference LZ4 library compresses it. */
function createLz4Entry(data: Buffer): [Buffer, ImageEntry] {
  const block = compressSync(data).subarray(4);
  return [
    block,
    {
      kind: "sass",
      target: "sm_90",
      compression: "lz4",
      offset: 0,
      storedSize: block.length,
      size: data.length,
    },
  ];
}

afterEach(() => setSimdEnabled(false));

test.each([
  ["portable", false],
  ["SIMD", true],
])("%s LZ4 decodes what the reference library encodes, and rejects truncated input", async (_, hasSimd) => {
  setSimdEnabled(hasSimd);
  const run = fc.tuple(
    fc.oneof(...[20, 400].map((maxLength) => fc.uint8Array({ minLength: 1, maxLength, size: "max" }))),
    fc.integer({ min: 1, max: 80 }),
  );
  const data = fc
    .array(run, { minLength: 1 })
    .map((runs) => Buffer.concat(runs.flatMap(([bytes, times]) => Array(times).fill(bytes))));
  const property = fc.property(data, (bytes) => {
    const [block, entry] = createLz4Entry(bytes);
    expect(bytes.equals(entryBytes(block, entry))).toBe(true);
    expect(() => entryBytes(block, { ...entry, storedSize: block.length - 1 })).toThrow(
      /does not decompress/,
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("the SIMD and portable LZ4 decoders agree on corrupt input", async () => {
  const [block, entry] = createLz4Entry(readImage("sm_90-cuda13.0.cubin"));
  const edit = fc.tuple(
    fc.nat(block.length - 1),
    fc.oneof(fc.nat(255), fc.constantFrom(0, 0x0f, 0xf0, 0xff)),
  );
  const property = fc.property(fc.array(edit, { maxLength: 3 }), (edits) => {
    const editedBlock = Buffer.from(block);
    for (const [index, value] of edits) editedBlock[index] = value;
    const [expected, actual] = [false, true].map((hasSimd) => {
      setSimdEnabled(hasSimd);
      try {
        return entryBytes(editedBlock, entry).toBase64();
      } catch (error) {
        return String(error);
      }
    });
    expect(actual).toBe(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each(["role", "target"] as const)(
  "the SIMD and portable LZ4 decoders agree on a prefix at depth %s",
  async (depth) => {
    const [block, entry] = createLz4Entry(
      Buffer.concat([readImage("sm_90-cuda13.0.cubin"), Buffer.alloc(1 << 16, "code")]),
    );
    const edit = fc.tuple(
      fc.nat(block.length - 1),
      fc.oneof(fc.nat(255), fc.constantFrom(0, 0x0f, 0xf0, 0xff)),
    );
    const property = fc.property(fc.array(edit, { maxLength: 2 }), fc.nat(40), (edits, missingBytes) => {
      // Small entries share their metadata, which would hide the second decoder.
      const editedBlock = Buffer.concat([block, Buffer.alloc(2048)]);
      for (const [index, value] of edits) editedBlock[index] = value;
      const editedEntry = { ...entry, storedSize: editedBlock.length - missingBytes };
      const [expected, actual] = [false, true].map((hasSimd) => {
        setSimdEnabled(hasSimd);
        try {
          return readEntry(editedBlock, editedEntry, depth);
        } catch (error) {
          return String(error);
        }
      });
      expect(actual).toEqual(expected);
    });
    setSimdEnabled(true);
    expect(readEntry(block, { ...entry, size: entry.size + 1 }, depth).target).toBe("sm_90");
    await fc.assert(property, { seed: 1, numRuns: 1000 });
  },
);

// The input overlaps the output in memory, and noise at the end brings the two closest.
test.each([15, 270, 70_000, 5 << 20])(
  "SIMD LZ4 decodes a long match that %i bytes of noise follow",
  (length) => {
    setSimdEnabled(true);
    const noise = createHash("shake256", { outputLength: length }).digest();
    for (const pattern of ["a", "a pattern of more than 16 bytes"]) {
      const content = Buffer.concat([Buffer.alloc(1 << 20, pattern), noise]);
      expect(content.equals(entryBytes(...createLz4Entry(content)))).toBe(true);
    }
  },
);

test.each([1, 40])("the result of a %i MiB LZ4 entry outlives the next one's decoding", (mebibytes) => {
  setSimdEnabled(true);
  const contents = ["first", "second"].map((text) => Buffer.alloc(mebibytes << 20, text));
  const results = contents.map((content) => entryBytes(...createLz4Entry(content)));
  expect(results.map((result, index) => contents[index]!.equals(result))).toEqual([true, true]);
});

test.each(["speed-cuda12.8", "balance-cuda12.8", "size-cuda12.8"])(
  "%s holds the same code as the uncompressed fatbin",
  (name) => {
    const [compressed, plain] = [name, "uncompressed-cuda12.8"].map((file) => {
      const bytes = readImage(`${file}.fatbin`);
      const { entries } = readModule(bytes);
      return entries
        .filter(({ kind }) => kind === "sass")
        .map((entry) => Buffer.from(entryBytes(bytes, entry)));
    });
    expect(compressed).toEqual(plain);
  },
);

test("each entry's compression comes from its own flags", () => {
  const listCompressions = (file: string) =>
    readModule(readImage(file)).entries.map(({ compression }) => compression);
  expect(listCompressions("default-cuda12.0.fatbin")).toEqual([undefined, undefined, "lz4"]);
  expect(listCompressions("size-cuda12.8.fatbin")).toEqual(["zstd", "zstd", "zstd"]);
});

test.each([
  "sm_90a-cuda12.8",
  "sm_100f-cuda12.9",
  "sm_120a-cuda12.8",
  "sm_90a-cuda13.2",
  "cutile-asked-for-sm_120",
])("a prefix of a large %s gives the same metadata as the whole", (name) => {
  const cubin = readImage(`${name}.cubin`);
  const [block, entry] = createLz4Entry(Buffer.concat([cubin, Buffer.alloc(1 << 20)]));
  // With its end corrupt, only a read that stops early can succeed.
  const { target, toolkit, tile } = readEntry(block, { ...entry, size: entry.size + 1 }, "target");
  const whole = readModule(cubin).entries[0]!;
  expect([target, toolkit, tile]).toEqual([whole.target, whole.toolkit, whole.tile]);
});

test.each([
  ["speed-cuda13.0", 1, "damaged"],
  ["size-cuda13.0", 1, "damaged"],
  ["size-cuda13.0", -1, "damaged"],
  ["size-cuda13.0", LIMITS.entryBytes, "too-large"],
])("%s with a size that is off by %i is %s", (name, error, code) => {
  const bytes = readImage(`${name}.fatbin`);
  bytes.writeUInt32LE(bytes.readUInt32LE(16 + 56) + error, 16 + 56);
  expect(() => readModule(bytes)).toThrow(
    expect.objectContaining({ code, offset: 16 + bytes.readUInt32LE(20) }),
  );
});

test("an injected prefix decoder reads only the start of a zstd entry", () => {
  const padding = Buffer.from(Array.from({ length: 1 << 20 }, (_, index) => Math.imul(index, index) >>> 13));
  const code = Buffer.concat([readImage("sm_90a-cuda13.2.cubin"), padding]);
  const frame = zstdCompressSync(code);
  const entry = {
    kind: "sass",
    target: "sm_90",
    compression: "zstd",
    offset: 0,
    storedSize: frame.length,
    size: code.length,
  } as const;
  let inputSize = Infinity;
  const zstdPrefix: Decode = (input) =>
    zstdDecompressSync(input.readInto(new Uint8Array((inputSize = input.size)), 0), {
      finishFlush: constants.ZSTD_e_flush,
    });
  expect(readEntry(frame, entry, "target", { zstdPrefix })).toMatchObject({
    target: "sm_90a",
    toolkit: "13.2",
  });
  expect(inputSize).toBeLessThan(frame.length);
});

test("small entries share a result only if their bytes and sizes are equal", () => {
  const createPtxEntry = (version: string): [Buffer, ImageEntry] => {
    const [block, entry] = createLz4Entry(
      Buffer.from(`.version ${version}\n.target sm_90\n.entry k() { ret; }`),
    );
    return [block, { ...entry, kind: "ptx", target: "compute_90" }];
  };
  const [block, entry] = createPtxEntry("8.0");
  expect(readEntry(block, entry).ptx).toBe("8.0");
  expect(readEntry(...createPtxEntry("8.1")).ptx).toBe("8.1");
  expect(readEntry(Buffer.concat([Buffer.alloc(8), block]), { ...entry, offset: 8 }).offset).toBe(8);
  expect(readEntry(block, entry, "whole", {}, "stubs").kernelCount).toBe(1);
  expect(() => readEntry(block, { ...entry, size: entry.size + 1 })).toThrow(/does not decompress/);
});
