import type { KoffiFunc, LibraryHandle } from "koffi";
import { loadKoffi } from "./koffi.ts";
import { LIBC_NAME } from "./libc-name.ts";

/** Returns the address of the first element of `array`. It is valid while the array is reachable and attached. */
export function getAddress(array: ArrayBufferView): bigint {
  return loadKoffi().address(array);
}

/** An output parameter that receives a pointer. Passing and reading it allocates nothing, unlike a bigint. */
export class AddressOutput {
  readonly #halves = new Uint32Array(new ArrayBuffer(8));
  readonly address: number;

  constructor() {
    this.address = Number(getAddress(this.#halves));
  }

  get value(): number {
    return this.#halves[0]! + this.#halves[1]! * 2 ** 32;
  }
}

/** Creates an `ArrayBuffer` over memory that JavaScript does not own. */
export function createExternalBuffer(address: number | bigint, byteLength: number): ArrayBuffer {
  return byteLength === 0 ? new ArrayBuffer(0) : loadKoffi().view(BigInt(address), byteLength);
}

export function readPointers(address: bigint, count: number): bigint[] {
  return count === 0 ? [] : Array.from(new BigUint64Array(createExternalBuffer(address, count * 8)));
}

let libc: LibraryHandle | undefined;
export const loadLibc = (): LibraryHandle => (libc ??= loadKoffi().load(LIBC_NAME));

let memcpy: KoffiFunc<(destination: number, source: number, byteLength: number) => void> | undefined;

export function copyBytes(destination: number, source: number, byteLength: number): void {
  memcpy ??= loadLibc().func("memcpy", "void", ["uintptr_t", "uintptr_t", "size_t"]);
  memcpy(destination, source, byteLength);
}

const HUGE_PAGE_BYTES = 2n << 20n;
const MADV_HUGEPAGE = 14;
let madvise: KoffiFunc<(address: bigint, byteLength: bigint, advice: number) => number> | undefined;

/** Requests huge pages for a new array: the page faults of small pages take longer than the copy that fills them. */
export function requestHugePages(array: ArrayBufferView): void {
  if (process.platform !== "linux" || array.byteLength < 2n * HUGE_PAGE_BYTES) return;
  const address = getAddress(array);
  const start = (address + HUGE_PAGE_BYTES - 1n) & -HUGE_PAGE_BYTES;
  const end = (address + BigInt(array.byteLength)) & -HUGE_PAGE_BYTES;
  madvise ??= loadLibc().func("madvise", "int", ["void*", "size_t", "int"]);
  madvise(start, end - start, MADV_HUGEPAGE);
}
