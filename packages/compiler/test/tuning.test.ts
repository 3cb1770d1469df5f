import { autotune } from "@smkit/compiler";
import { expect, test } from "vitest";
import { Comparator, decodeElements } from "../src/tuning/compare.ts";

test.for([
  ["f32", [1, 1000], [1.00005, 1000.05], undefined, true],
  ["f32", [1, 1, 1], [1, 1, 1.001], undefined, false],
  // An element that cancels to 0 may keep the error of its terms, but a sentinel hides no error.
  ["f32", [5, 0, -7], [5, 1e-5, -7], undefined, true],
  ["f32", [1, 2, 3, 3e38], [1, 2, 3.1, 3e38], undefined, false],
  ["f32", [1e-20, 2e-20], [0, 0], undefined, false],
  ["f32", [NaN, Infinity, 0], [NaN, Infinity, -0], undefined, true],
  ["f32", [1], [NaN], { absolute: 1e30 }, false],
  ["f32", [NaN], [1], { absolute: 1e30 }, false],
  ["f32", [Infinity], [-Infinity], undefined, false],
  ["f32", [Infinity], [3e38], undefined, false],
  ["f32", [1], [1.00001], { relative: 0 }, false],
  ["f64", [1], [1.000001], undefined, false],
  ["i32", [1e9], [1e9 + 1], undefined, false],
  ["u8", [7], [8], { absolute: 1 }, true],
  ["i64", [5], [5n], undefined, true],
  ["u64", [2n ** 63n], [2n ** 63n + 1n], undefined, false],
])("%s: expected %s, actual %s, tolerance %s", ([type, expected, actual, tolerance, isRight]) => {
  expect(new Comparator(type, expected, tolerance).describeMismatch(actual) === undefined).toBe(isRight);
});

test("half-precision bits are compared as numbers", () => {
  expect([...decodeElements("f16", Uint16Array.of(0x3e00, 0xffff))]).toEqual([1.5, NaN]);
  expect([...decodeElements("bf16", Uint16Array.of(0x3fc0, 0xffff))]).toEqual([1.5, NaN]);
});

// Validation ends before the device is used.
const device = { benchmark() {} };
const buffer = { type: "f32", as() {} };
const options = { kernel: "k", grid: { defines: { A: [1, 2] } }, launch() {}, outputs: [] };
const HUNDRED_VALUES = Array.from({ length: 100 }, (_, index) => index);

test.for([
  [{ kernel: undefined }, /kernel takes a kernel's name/],
  [{ kernels: ["k"] }, /no option "kernels". Use kernel/],
  [{ lunch: 1 }, /no option "lunch". Did you mean launch/],
  [{ grid: { A: [1] } }, /grid has no "A". The valid keys are defines, templateArguments and runtime/],
  [{ grid: {} }, /at least one parameter/],
  [{ grid: { defines: { A: [] } } }, /grid.defines.A takes a non-empty list/],
  [{ grid: { defines: { A: 1 } } }, /grid.defines.A takes a non-empty list/],
  [{ grid: { defines: { A: [1] }, runtime: { A: [1] } } }, /grid.runtime.A takes .* unique in the grid/],
  [
    { grid: { runtime: { A: HUNDRED_VALUES, B: HUNDRED_VALUES } } },
    /10,000 variants, which exceeds the limit/,
  ],
  [{ kernel: "k<1>", grid: { templateArguments: { A: [1] } } }, /a bare name/],
  [{ filter: () => false }, /filter rejects all of the grid's 2 combinations/],
  [{ outputs: undefined }, /outputs takes a list/],
  [{ outputs: [buffer] }, /outputs\[0\] takes an object such as { buffer, expected }/],
  [{ outputs: [{ buffer }] }, /either expected or check/],
  [{ outputs: [{ buffer, expected: [], tolerance: 1e-3 }] }, /tolerance takes an object/],
  [{ outputs: [{ buffer, expected: [], tolerance: { relative: NaN } }] }, /relative takes a number/],
  [{ outputs: [{ buffer: { ...buffer, type: "f32x4" }, expected: [] }] }, /use buffer.as/],
  [{ key: new Map([["n", 1]]) }, /key takes plain JSON/],
  [{ key: { n: 1n } }, /key takes plain JSON/],
])("autotune rejects the options %o", async ([changes, message]) => {
  await expect(autotune({ text: "" }, device, Object.assign({}, options, changes))).rejects.toThrow(message);
});

test("autotune rejects a described machine, on which nothing can be timed", async () => {
  await expect(autotune({ text: "" }, { gpu: "H100" }, options)).rejects.toThrow(/device from openDevice/);
});
