// Pageable arrays and fills reach a block through dense device memory, so they reuse the linear copies and fills.
// The extra copy runs at the speed of the GPU's memory, which is many times that of the bus.
import { copyArray, copyArraySync } from "../memory/copy.ts";
import { fillMemory } from "../memory/fill.ts";
import { findHostAllocation } from "../memory/host-allocation.ts";
import type { Direction } from "../memory/staged-copy.ts";
import type { Queue } from "../queue/queue.ts";
import type { Session } from "../session/session.ts";
import {
  type Block,
  createDenseBlock,
  cropBlock,
  enqueueBlockCopy,
  getByteSpan,
  getDenseByteLength,
  mayOverlap,
  type PointerBlock,
} from "./block.ts";

const MAX_SLAB_BYTES = 64 * 2 ** 20;

/** Splits `block` into whole slices or, if one slice is too large, into rows. The first slab is the largest. */
function splitIntoSlabs(block: Block): Block[] {
  const { width, height, depth, pixelSize } = block;
  const maxRowCount = Math.max(1, Math.floor(MAX_SLAB_BYTES / (width * pixelSize)));
  const maxSliceCount = Math.max(1, Math.floor(maxRowCount / height));
  const slabs: Block[] = [];
  for (let z = 0; z < depth; z += maxSliceCount) {
    for (let y = 0; y < height; y += maxRowCount) {
      const extent = {
        width,
        height: Math.min(maxRowCount, height - y),
        depth: Math.min(maxSliceCount, depth - z),
      };
      slabs.push(cropBlock(block, { x: 0, y, z, ...extent }));
    }
  }
  return slabs;
}

/** Calls `body` with a dense block of the shape of `shape`, which is freed after the work that `body` queues. */
function useScratchBlock(
  session: Session,
  queue: Queue,
  shape: Block,
  body: (scratch: PointerBlock) => void,
): void {
  const allocation = session.pool.allocate(getDenseByteLength(shape), queue);
  try {
    allocation.trackAccess(queue);
    body(createDenseBlock(shape, allocation, allocation.address));
  } finally {
    allocation.dispose();
  }
}

/** Queues the copy between `block` and `array`. `copyLinear` copies between dense device memory and pageable memory. */
function enqueueHostCopy(
  session: Session,
  queue: Queue,
  direction: Direction,
  block: Block,
  array: ArrayBufferView,
  copyLinear: (address: number, part: ArrayBufferView) => void,
): void {
  if (array.byteLength === 0) return;
  const isUpload = direction === "upload";
  const hostAllocation = findHostAllocation(array);
  if (hostAllocation) {
    const host = createDenseBlock(block, hostAllocation, hostAllocation.address + array.byteOffset);
    return isUpload ? copyBlock(session, queue, block, host) : copyBlock(session, queue, host, block);
  }
  session.scheduler.assertNotRecording("A copy with an array that is not pinned");
  if (!block.isArray && getByteSpan(block) === array.byteLength) return copyLinear(block.address, array);
  const slabs = splitIntoSlabs(block);
  useScratchBlock(session, queue, slabs[0]!, ({ allocation, address }) => {
    let offset = array.byteOffset;
    for (const slab of slabs) {
      const scratch = createDenseBlock(slab, allocation, address);
      const part = new Uint8Array(array.buffer, offset, getDenseByteLength(slab));
      offset += part.length;
      if (!isUpload) enqueueBlockCopy(queue, scratch, slab);
      copyLinear(address, part);
      if (isUpload) enqueueBlockCopy(queue, slab, scratch);
    }
  });
}

/** Copies between `block` and the dense `array` in stream order. The caller has tracked the access of `block`. */
export function copyHostArray(
  session: Session,
  queue: Queue,
  direction: Direction,
  block: Block,
  array: ArrayBufferView,
): Promise<unknown> {
  const copies: Promise<void>[] = [];
  try {
    enqueueHostCopy(session, queue, direction, block, array, (address, part) => {
      copies.push(copyArray(session.staging, queue, direction, address, part, undefined));
    });
  } catch (error) {
    // The copies that have started would reject with the same fault, and nothing would handle that.
    void Promise.allSettled(copies);
    throw error;
  }
  // Only the copies of a pageable download end with all the work.
  const hasFurtherWork = direction === "upload" || copies.length === 0;
  if (hasFurtherWork && !queue.recording) copies.push(queue.synchronize());
  return Promise.all(copies);
}

export function copyHostArraySync(
  session: Session,
  queue: Queue,
  direction: Direction,
  block: Block,
  array: ArrayBufferView,
): void {
  enqueueHostCopy(session, queue, direction, block, array, (address, part) =>
    copyArraySync(session.staging, queue, direction, address, part),
  );
  queue.synchronizeSync();
}

/** Queues a copy between blocks of one shape. If they overlap, `destination` receives what `source` held before. */
export function copyBlock(session: Session, queue: Queue, destination: Block, source: Block): void {
  if (getDenseByteLength(source) === 0) return;
  if (!mayOverlap(destination, source)) return enqueueBlockCopy(queue, destination, source);
  useScratchBlock(session, queue, source, (scratch) => {
    enqueueBlockCopy(queue, scratch, source);
    enqueueBlockCopy(queue, destination, scratch);
  });
}

/** Queues a fill of `block` with copies of `element`. The driver has no memset for arrays or for 64-bit elements. */
export function fillBlock(session: Session, queue: Queue, block: Block, element: Uint8Array): void {
  if (getDenseByteLength(block) === 0) return;
  const slabs = splitIntoSlabs(block);
  useScratchBlock(session, queue, slabs[0]!, ({ allocation, address }) => {
    fillMemory(queue, address, allocation.byteLength, element);
    for (const slab of slabs) enqueueBlockCopy(queue, slab, createDenseBlock(slab, allocation, address));
  });
}
