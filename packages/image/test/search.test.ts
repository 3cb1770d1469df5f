import { readModule } from "@smkit/image";
import { Region, SignatureSearch } from "@smkit/image/rewrite";
import { listEmbeddedImages, setSimdEnabled } from "@smkit/image/support";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readImage } from "./fixtures.ts";

const WINDOW_BYTES = 256 * 1024;
const SHIFTS = Array.from({ length: 80 }, (_, index) => index - 70);

describe.each([
  ["portable", false],
  ["SIMD", true],
])("the %s search", (_, hasSimd) => {
  beforeAll(() => setSimdEnabled(hasSimd));
  afterAll(() => setSimdEnabled(false));

  test("finds adjacent images at every offset around the end of a window", () => {
    const [fatbin, cubin] = [readImage("uncompressed-cuda12.8.fatbin"), readImage("sm_90-cuda13.0.cubin")];
    for (const shift of SHIFTS) {
      const offset = WINDOW_BYTES + shift;
      const data = Buffer.concat([Buffer.alloc(offset, "P.\x7fELx"), fatbin, cubin]);
      const { modules } = listEmbeddedImages(data, [{ offset: 0, size: data.length, member: undefined }]);
      expect(modules.map((module) => module.offset)).toEqual([offset, offset + fatbin.length]);
    }
  });

  test.each([0, 1, 64, 65, 72, 73])(
    "finds a row of images with %i bytes of padding, and each error once",
    (padding) => {
      const [fatbin, cubin] = [readImage("uncompressed-cuda12.8.fatbin"), readImage("sm_90-cuda13.0.cubin")];
      // Its first entry's header declares a size of 0.
      const corruptFatbin = Buffer.from(fatbin.subarray(0, 80)).fill(0, 20, 24);
      const images = [fatbin, cubin, corruptFatbin, fatbin, fatbin];
      const data = Buffer.concat(images.flatMap((image) => [image, Buffer.alloc(padding)]));
      const offsets = images.map(
        (_, index) => Buffer.concat(images.slice(0, index)).length + index * padding,
      );
      const { modules, damage } = listEmbeddedImages(data, [
        { offset: 0, size: data.length, member: undefined },
      ]);
      expect(modules.map(({ offset }) => offset)).toEqual(offsets.toSpliced(2, 1));
      expect(damage.map(({ error }) => error.offset)).toEqual([offsets[2]! + 16]);
    },
  );

  test("tells opcodes with equal hashes apart", () => {
    // 31 * "s" + "y" equals 31 * "t" + "Z".
    const listUses = (opcode: string) =>
      readModule(Buffer.from(`.version 8.0\n.target sm_90\n.entry k() { ${opcode} _|p, 1; }`)).entries[0]!
        .uses;
    expect(["elect.tZnc", "elect.sync", "elect.tZnc"].map(listUses)).toEqual([
      undefined,
      ["elect.sync"],
      undefined,
    ]);
  });

  test.each(["x", "é", "😀"])("finds opcodes around the end of a window, after %s", (character) => {
    const head = `.version 8.0\n.target sm_90\n.entry k${character}() {`;
    for (const shift of SHIFTS.slice(60)) {
      const body = "cp.async.wait_all;elect.sync _|p, 1;xmapa.u64 a, b;}";
      const text = head.padEnd(WINDOW_BYTES + shift, " add.s32").slice(0, -1) + "\t" + body;
      expect(readModule(Buffer.from(text)).entries[0]!.uses).toEqual(["cp.async", "elect.sync"]);
    }
  });

  test("skips PTX comments and strings that cross the end of a window", () => {
    const tail =
      '/* } mapa.u64 */cp.async.wait_all; // } mapa.u64\r.pragma "} mapa.u64"elect.sync _|p, 1;}\0}';
    for (const shift of SHIFTS) {
      const text = ".version 8.0\n.target sm_90\n.entry k() {".padEnd(WINDOW_BYTES + shift) + tail;
      expect(readModule(Buffer.from(text)).entries[0]!.uses).toEqual(["cp.async", "elect.sync"]);
    }
  });

  test("finds more signatures than one pass tests, in order", () => {
    const signatures = ["alpha", "bravo", "charlie", "delta", "alpine"];
    const region = Region.from(Buffer.from("delta alpine bravo charlie alphalpha"));
    expect([...new SignatureSearch(...signatures).findAll(region)]).toEqual([
      [0, "delta"],
      [6, "alpine"],
      [13, "bravo"],
      [19, "charlie"],
      [27, "alpha"],
      [31, "alpha"],
    ]);
  });
});
