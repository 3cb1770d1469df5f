import { formatBytes } from "@smkit/support";
import { CU } from "../driver/constants.ts";
import type { Context } from "../driver/context.ts";
import { AddressOutput } from "../driver/host-memory.ts";
import { createStatusError, currentFault } from "../driver/status.ts";
import { Struct } from "../driver/structs.ts";
import { OutOfMemoryError } from "../errors.ts";
import type { Resource } from "../lifetime/resource.ts";
import type { Queue } from "../queue/queue.ts";
import type { Scheduler } from "../queue/scheduler.ts";
import { validateInteger } from "../validate.ts";
import { Allocation, type Allocator, freeWhenIdle } from "./allocation.ts";
import { BlockCache, computeBlockSize } from "./block-cache.ts";

/** A device's stream-ordered memory pool. Sizes are in bytes. */
export interface MemoryPool {
  /** The size of the buffers that are not freed. */
  readonly used: number;
  /** The memory that the pool has reserved on the GPU, used or not. */
  readonly reserved: number;
  /** The memory that stays reserved for reuse after a wait. The default is a sixteenth of the GPU's memory. */
  keep: number;
  /** Waits for queued work, and releases all unused memory. */
  trim(): Promise<void>;
}

export interface MemoryInfo {
  /** The bytes that can be allocated now: the GPU's free memory, and the pool's unused memory. */
  readonly free: number;
  readonly total: number;
}

const MAX_CACHED_BLOCKS = 1024;
/** With more than this in the cache, a cache miss flushes it, so that the driver can split and reuse the blocks. */
const MAX_CACHED_BYTES_ON_MISS = 256 * 2 ** 20;

/** Allocates device memory from a driver pool. It reuses freed blocks without a driver call. */
export class Pool implements MemoryPool, Allocator {
  readonly #scheduler: Scheduler;
  readonly #context: Context;
  /** The `CUmemoryPool`. The first allocation creates it, if the GPU and the driver support pools. */
  #handle: bigint | undefined;
  readonly #cache = new BlockCache();
  #releaseThreshold: number;
  #usedBytes = 0;
  readonly #output = new AddressOutput();

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
    this.#context = scheduler.context;
    this.#releaseThreshold = Math.floor(this.#context.info.memory / 16);
  }

  #createDriverPool(): bigint {
    const properties = new Struct("CUmemPoolProps")
      .set("allocType", CU.CU_MEM_ALLOCATION_TYPE_PINNED)
      .set("location.type", CU.CU_MEM_LOCATION_TYPE_DEVICE)
      .set("location.id", this.#context.device);
    this.#handle = this.#context.getHandle("cuMemPoolCreate", properties.bytes);
    this.keep = this.#releaseThreshold;
    return this.#handle;
  }

  get used(): number {
    return this.#usedBytes;
  }

  get reserved(): number {
    if (!this.#handle) return this.#usedBytes;
    const value = new BigUint64Array(1);
    const attribute = CU.CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT;
    // Drivers before CUDA 11.3 lack this attribute.
    const status = this.#context.tryCall("cuMemPoolGetAttribute", this.#handle, attribute, value);
    return status === 0 ? Number(value[0]) : this.#usedBytes;
  }

  get keep(): number {
    return this.#releaseThreshold;
  }

  set keep(byteCount: number) {
    this.#releaseThreshold = validateInteger("pool.keep", byteCount);
    this.flushCache();
    this.#scheduler.defaultQueue.log.markSyncRequired();
    if (!this.#handle) return;
    const value = BigUint64Array.of(BigInt(byteCount));
    this.#context.call("cuMemPoolSetAttribute", this.#handle, CU.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, value);
  }

  async trim(): Promise<void> {
    this.flushCache();
    await this.#scheduler.synchronize();
    this.#releaseUnusedMemory();
  }

  /** The driver releases only memory whose free it has observed to complete, which it does only in a blocking wait. */
  #releaseUnusedMemory(): void {
    for (const queue of this.#scheduler.queues) {
      queue.log.markSyncRequired();
      if (queue.isIdle()) queue.blockOnStream();
    }
    if (this.#handle) this.#context.call("cuMemPoolTrimTo", this.#handle, 0);
  }

  getMemoryInfo(): MemoryInfo {
    const total = new BigUint64Array(1);
    const free = Number(this.#context.getHandle("cuMemGetInfo_v2", total));
    return { free: free + this.reserved - this.#usedBytes, total: Number(total[0]) };
  }

  /** Allocates in the order of `requestedQueue`. `owner` is the set of resources that the allocation joins. */
  allocate(byteLength: number, requestedQueue: Queue, owner?: Set<Resource>): Allocation {
    // A recorded function's memory is allocated once, outside the graph, and the graph retains it.
    const queue = requestedQueue.recording ? this.#scheduler.defaultQueue : requestedQueue;
    return new Allocation(
      this.#scheduler,
      owner,
      this.#acquireBlock(byteLength, queue),
      byteLength,
      this,
      queue,
    );
  }

  #acquireBlock(byteLength: number, queue: Queue): number {
    if (byteLength === 0) return 0;
    const size = computeBlockSize(byteLength);
    const address =
      (currentFault() ? 0 : this.#cache.takeBlock(size, queue)) || this.#allocateBlock(size, queue);
    this.#usedBytes += byteLength;
    return address;
  }

  /** Allocates with `cuMemAlloc`, which may need the pool's unused memory. The caller frees it with `cuMemFree`. */
  allocateUnpooled(size: number): number {
    return this.#allocateBlock(size, undefined);
  }

  /** Returns a `CUresult`, and writes the address to `#output`. Without `queue`, it bypasses the driver's pool. */
  #tryAllocate(size: number, queue: Queue | undefined): number {
    const context = this.#context;
    if (queue && context.limits.memoryPools) {
      const pool = this.#handle ?? this.#createDriverPool();
      return context.tryCall("cuMemAllocFromPoolAsync", this.#output.address, size, pool, queue.handle);
    }
    this.#scheduler.limitDeferredFrees();
    return context.tryCall("cuMemAlloc_v2", this.#output.address, size);
  }

  #allocateBlock(size: number, queue: Queue | undefined): number {
    if (this.#cache.byteCount >= MAX_CACHED_BYTES_ON_MISS) this.flushCache();
    const symbol = queue && this.#context.limits.memoryPools ? "cuMemAllocFromPoolAsync" : "cuMemAlloc_v2";
    this.allocateWithRetry(symbol, size, () => this.#tryAllocate(size, queue));
    return this.#output.value;
  }

  /** `tryAllocate` calls `symbol`, and returns its status. If the GPU is full, it is retried with the pool's unused memory. */
  allocateWithRetry(symbol: string, size: number, tryAllocate: () => number): void {
    const canFit = size <= this.#context.info.memory;
    let status = canFit ? tryAllocate() : CU.CUDA_ERROR_OUT_OF_MEMORY;
    if (canFit && status === CU.CUDA_ERROR_OUT_OF_MEMORY) {
      this.flushCache();
      this.#scheduler.synchronizeSync();
      this.#releaseUnusedMemory();
      status = tryAllocate();
      // A failed allocation leaves the memory that it obtained reserved in the pool, unavailable to other processes.
      if (status === CU.CUDA_ERROR_OUT_OF_MEMORY) this.#releaseUnusedMemory();
    }
    if (status !== 0) throw this.#createAllocationError(status, symbol, size);
  }

  #createAllocationError(status: number, symbol: string, requested: number): Error {
    if (status !== CU.CUDA_ERROR_OUT_OF_MEMORY) return createStatusError(status, symbol);
    const { free, total } = this.getMemoryInfo();
    const message =
      `Cannot allocate ${formatBytes(requested)} on GPU ${this.#context.info.ordinal}: ${formatBytes(free)} of ${formatBytes(total)} is free, ` +
      `and this thread's buffers use ${formatBytes(this.#usedBytes)}. Dispose some buffers, or allocate less.`;
    return new OutOfMemoryError(message, symbol, { requested, free, total });
  }

  free(allocation: Allocation): void {
    const { address, byteLength } = allocation;
    if (byteLength === 0) return;
    this.#usedBytes -= byteLength;
    if (!this.#handle) return freeWhenIdle(allocation, () => this.#context.tryCall("cuMemFree_v2", address));
    const cache = this.#cache;
    cache.addBlock(computeBlockSize(byteLength), { address, queue: allocation.joinForFree() });
    if (cache.blockCount > MAX_CACHED_BLOCKS || cache.byteCount > this.#releaseThreshold) this.flushCache();
  }

  /** Returns the cached blocks to the driver's pool. */
  flushCache(): void {
    for (const { address, queue: lastQueue } of this.#cache.takeAllBlocks()) {
      const queue = lastQueue.isDestroyed ? this.#scheduler.defaultQueue : lastQueue;
      queue.enqueue(() => {
        this.#context.tryCall("cuMemFreeAsync", address, queue.handle);
        queue.log.markSyncRequired();
      });
    }
  }

  destroy(): void {
    if (this.#handle) this.#context.tryCall("cuMemPoolDestroy", this.#handle);
    this.#handle = undefined;
  }
}
