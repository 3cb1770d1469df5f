import type { Bundle, CompositeType, GlobalVariables, NamedTypes, Signatures } from "@smkit/image";
import { type AnyBuffer, DeviceBuffer, type DeviceBufferOf } from "./buffer/buffer.ts";
import { HostBuffer, ManagedBuffer } from "./buffer/host-buffer.ts";
import { TensorMap, type TensorMapOptions } from "./buffer/tensor-map.ts";
import { planUpload } from "./buffer/upload.ts";
import {
  type ArrayOfSpec,
  type ElementOf,
  type ElementOfArray,
  type ElementSpec,
  type ElementType,
  type TypedArray,
} from "./elements/element.ts";
import {
  type BufferFormat,
  type BufferSpec,
  type BufferType,
  resolveBufferFormat,
} from "./elements/format.ts";
import type { InputOf, TypeOfSpec, ValuesOfSpec } from "./elements/value-types.ts";
import { Graph, type RecordedFunction } from "./graph/graph.ts";
import { preloadConditionProgram } from "./graph/recorder.ts";
import { registerFinalizer } from "./lifetime/resource.ts";
import { adoptMemory, type AdoptOptions } from "./memory/adopt.ts";
import { Allocation } from "./memory/allocation.ts";
import { createHostAllocation, type HostMemoryKind } from "./memory/host-allocation.ts";
import { type BenchmarkOptions, benchmarkWork } from "./profiling/benchmark.ts";
import type { Timing } from "./profiling/statistics.ts";
import { loadPreparedBundle, prepareBundle } from "./program/load.ts";
import { Program as ProgramHandle } from "./program/program.ts";
import { type ModuleSource, toBundle } from "./program/source.ts";
import { Queue } from "./queue/queue.ts";
import { allocateArray, type CudaArray, type CudaArrayOptions } from "./region/array.ts";
import {
  allocatePitched,
  createPitchedView,
  type PitchedBuffer,
  type PitchedOptions,
  type PitchedViewOptions,
} from "./region/pitched.ts";
import { resolveChannelFormat } from "./region/pixel-format.ts";
import { BaseDevice } from "./session/base-device.ts";
import { Session } from "./session/session.ts";
import { type SharedBufferDescriptor, validateDescriptor } from "./sharing/descriptor.ts";
import { importMemory } from "./sharing/import.ts";
import { allocateShareable } from "./sharing/shareable.ts";
import { AdoptedQueue, type AdoptStreamOptions, type ForeignStream } from "./stream/adopted-queue.ts";
import {
  resolveQueue,
  Stream,
  STREAM_OPTION_KEYS,
  type StreamOption,
  StreamResource,
} from "./stream/stream.ts";
import { createSurface, createTexture, type TextureOptionsOf, type TextureSource } from "./texture/create.ts";
import type { Surface, Texture } from "./texture/object.ts";
import { createArgumentError, validateInteger, validateOptions } from "./validate.ts";

export interface UploadOptions<Type extends BufferType> extends StreamOption {
  /** A struct or a vector, or the 16-bit or 8-bit float whose bits the array holds. */
  readonly type?: Type;
}

/** A module that `device.load` has loaded. */
export type Program<
  Kernels extends Signatures = Signatures,
  Types extends NamedTypes = NamedTypes,
  Globals extends GlobalVariables = GlobalVariables,
> = ProgramHandle<Kernels, Device, Types, Globals>;

function computeByteLength({ size }: BufferFormat, length: number): number {
  return validateInteger("A buffer's length", length, 0, Math.floor(Number.MAX_SAFE_INTEGER / size)) * size;
}

/** Disposes the new `buffer` if that fails. */
function fillWithZeros<Buffer extends object>(buffer: Buffer, options?: StreamOption): Buffer {
  try {
    (buffer as DeviceBuffer).as("u8").fill(0, options);
    return buffer;
  } catch (error) {
    (buffer as DeviceBuffer).dispose();
    throw error;
  }
}

/** A GPU. Disposing it disposes every handle that was created through it. */
export class Device extends BaseDevice {
  /** The stream for work that names no other. */
  readonly stream: Stream = new Stream(this, this.scheduler.defaultQueue, this.resource);

  /** Loads the best module for this GPU and driver. If the driver rejects it, the next candidate is tried. */
  async load<
    Kernels extends Signatures = Signatures,
    Types extends NamedTypes = NamedTypes,
    Globals extends GlobalVariables = GlobalVariables,
  >(source: Bundle<Kernels, Types, Globals> | ModuleSource): Promise<Program<Kernels, Types, Globals>> {
    const { scheduler } = this;
    this.assertNotDisposed();
    scheduler.assertNotRecording("device.load()");
    const prepared = prepareBundle(toBundle(source), this.machine);
    // The driver would block the thread until running kernels end.
    if (!scheduler.isIdle()) await scheduler.synchronize();
    this.assertNotDisposed();
    scheduler.limitDeferredFrees();
    preloadConditionProgram(this);
    return new ProgramHandle(this, loadPreparedBundle(scheduler.context, prepared), this.resource.children);
  }

  /** Allocates a buffer of `length` numbers, vectors or structs, whose content is undefined. */
  alloc<const Spec extends BufferSpec>(
    spec: Spec,
    length: number,
    options?: StreamOption,
  ): DeviceBufferOf<Spec> {
    this.assertNotDisposed();
    validateOptions("alloc", options, STREAM_OPTION_KEYS);
    const { scheduler, pool } = this.session;
    const format = resolveBufferFormat(spec);
    const byteLength = computeByteLength(format, length);
    const allocation = pool.allocate(
      byteLength,
      resolveQueue(scheduler, options?.stream),
      this.resource.children,
    );
    return registerFinalizer(
      new DeviceBuffer(this, allocation, format, allocation.address, length),
      allocation,
    );
  }

  zeros<const Spec extends BufferSpec>(
    spec: Spec,
    length: number,
    options?: StreamOption,
  ): DeviceBufferOf<Spec> {
    return fillWithZeros(this.alloc(spec, length, options), options);
  }

  /** Allocates a buffer, and copies `source` to it: a typed array, or values of the option `type`. */
  async upload<Array extends TypedArray, const Type extends BufferType = ElementOfArray<Array>>(
    source: Array | NoInfer<Type extends CompositeType ? readonly InputOf<Type>[] : never>,
    options?: UploadOptions<Type>,
  ): Promise<
    NoInfer<
      DeviceBuffer<Type, [Array, Type] extends [Float16Array, "f16"] ? Float16Array : ValuesOfSpec<Type>>
    >
  > {
    validateOptions("upload", options, ["stream", "type"]);
    this.scheduler.assertNotRecording("device.upload()");
    const stream = options?.stream;
    const buffer: AnyBuffer = this.alloc(...planUpload(source, options?.type), { stream });
    try {
      await buffer.upload(source as TypedArray, { stream });
      return buffer as DeviceBuffer<Type, never>;
    } catch (error) {
      buffer.dispose();
      throw error;
    }
  }

  /** Allocates zeroed page-locked host memory. Copies with its `array` are the fastest, and kernels can access it. */
  pinned<const Spec extends BufferSpec>(
    spec: Spec,
    length: number,
  ): HostBuffer<TypeOfSpec<Spec>, ValuesOfSpec<Spec>> {
    return this.#createHostBuffer(HostBuffer<TypeOfSpec<Spec>, ValuesOfSpec<Spec>>, "pinned", spec, length);
  }

  /** Allocates zeroed memory that the driver migrates between the host and the GPU on access. */
  managed<const Spec extends BufferSpec>(
    spec: Spec,
    length: number,
  ): ManagedBuffer<TypeOfSpec<Spec>, ValuesOfSpec<Spec>> {
    return this.#createHostBuffer(
      ManagedBuffer<TypeOfSpec<Spec>, ValuesOfSpec<Spec>>,
      "managed",
      spec,
      length,
    );
  }

  #createHostBuffer<Buffer extends object>(
    BufferClass: new (
      device: BaseDevice,
      allocation: Allocation,
      format: BufferFormat,
      memory: ArrayBuffer,
    ) => Buffer,
    kind: HostMemoryKind,
    spec: BufferSpec,
    length: number,
  ): Buffer {
    this.assertNotDisposed();
    const format = resolveBufferFormat(spec);
    const byteLength = computeByteLength(format, length);
    const [allocation, memory] = createHostAllocation(
      this.scheduler,
      this.resource.children,
      kind,
      byteLength,
    );
    return registerFinalizer(new BufferClass(this, allocation, format, memory), allocation);
  }

  /** Wraps device memory that another library owns, such as a tensor's data pointer. */
  adopt<const Spec extends BufferSpec>(
    address: bigint,
    spec: Spec,
    length: number,
    options: AdoptOptions = {},
  ): DeviceBufferOf<Spec> {
    this.assertNotDisposed();
    validateOptions("adopt", options, ["onRelease"]);
    const format = resolveBufferFormat(spec);
    const byteLength = computeByteLength(format, length);
    const allocation = adoptMemory(
      this.scheduler,
      this.resource.children,
      address,
      byteLength,
      format.alignment,
      options,
    );
    return registerFinalizer(
      new DeviceBuffer(this, allocation, format, allocation.address, length),
      allocation,
    );
  }

  /** Allocates zeroed device memory that `buffer.share()` can also share with another process. */
  shareable<const Spec extends BufferSpec>(spec: Spec, length: number): DeviceBufferOf<Spec> {
    this.assertNotDisposed();
    this.scheduler.assertNotRecording("device.shareable()");
    const format = resolveBufferFormat(spec);
    const allocation = allocateShareable(
      this.session,
      this.resource.children,
      computeByteLength(format, length),
    );
    return fillWithZeros(
      registerFinalizer(new DeviceBuffer(this, allocation, format, allocation.address, length), allocation),
    );
  }

  /** Opens a buffer that another thread or process has shared. Its memory stays allocated until the result is disposed. */
  openShared<Buffer extends AnyBuffer = DeviceBuffer>(descriptor: SharedBufferDescriptor<Buffer>): Buffer {
    this.assertNotDisposed();
    this.scheduler.assertNotRecording("device.openShared()");
    const format = validateDescriptor(descriptor);
    const { byteOffset, length } = descriptor;
    const endOffset = byteOffset + computeByteLength(format, length);
    const allocation = importMemory(this.scheduler, this.resource.children, descriptor, endOffset);
    const buffer = new DeviceBuffer(this, allocation, format, allocation.address + byteOffset, length);
    return registerFinalizer(buffer, allocation) as Buffer;
  }

  /** Allocates an image or a volume whose rows are padded for fast access. Its content is undefined. */
  allocPitched<Spec extends ElementSpec>(
    spec: Spec,
    options: PitchedOptions,
  ): PitchedBuffer<ElementOf<Spec>, ArrayOfSpec<Spec>> {
    this.assertNotDisposed();
    return allocatePitched(this.session.context, resolveChannelFormat(spec), options, (length) =>
      this.alloc<ElementSpec>(spec, length, { stream: options.stream }),
    ) as PitchedBuffer<ElementOf<Spec>, ArrayOfSpec<Spec>>;
  }

  /** Returns a view of `buffer` as an image or a volume. */
  viewPitched<Type extends ElementType, Values>(
    buffer: DeviceBuffer<Type, Values>,
    options: PitchedViewOptions,
  ): PitchedBuffer<Type, Values> {
    this.assertNotDisposed();
    return createPitchedView(this, buffer, options);
  }

  /** Allocates a CUDA array, for textures and surfaces. Its content is undefined. */
  allocArray<Spec extends ElementSpec>(
    spec: Spec,
    options: CudaArrayOptions,
  ): CudaArray<ElementOf<Spec>, ArrayOfSpec<Spec>> {
    this.assertNotDisposed();
    return allocateArray(this, resolveChannelFormat(spec), options) as CudaArray<
      ElementOf<Spec>,
      ArrayOfSpec<Spec>
    >;
  }

  /** Creates the argument for a `cudaTextureObject_t` parameter. It keeps the memory of `source` alive. */
  createTexture<Source extends TextureSource>(source: Source, options?: TextureOptionsOf<Source>): Texture {
    this.assertNotDisposed();
    return createTexture(this, source, options);
  }

  /** Creates the argument for a `cudaSurfaceObject_t` parameter. It keeps the memory of `array` alive. */
  createSurface(array: CudaArray): Surface {
    this.assertNotDisposed();
    return createSurface(this, array);
  }

  tensorMap(buffer: DeviceBuffer, options: TensorMapOptions): TensorMap {
    if (!(buffer instanceof DeviceBuffer))
      throw createArgumentError("The buffer to map", "a DeviceBuffer", buffer);
    buffer.assertNotDisposed();
    buffer.resource.context.assertSame(this.session.context, "The buffer");
    return new TensorMap(buffer, options);
  }

  /** The GPU starts the pending blocks of a `high` priority stream before those of other streams. */
  createStream(options?: { readonly priority?: "normal" | "high" }): Stream {
    this.assertNotDisposed();
    validateOptions("createStream", options, ["priority"]);
    const { priority = "normal" } = options ?? {};
    if (priority !== "normal" && priority !== "high")
      throw createArgumentError("priority", `"normal" or "high"`, priority);
    const driverPriority = new Int32Array(1);
    if (priority === "high") this.session.context.getInt("cuCtxGetStreamPriorityRange", driverPriority);
    return this.#wrapQueue(new Queue(this.scheduler, { priority: driverPriority[0] }));
  }

  /** Wraps a stream that another library owns, such as PyTorch's `stream.cuda_stream`. smkit never destroys it. */
  adoptStream(stream: ForeignStream, options: AdoptStreamOptions = {}): Stream {
    this.assertNotDisposed();
    validateOptions("adoptStream", options, ["onRelease"]);
    return this.#wrapQueue(new AdoptedQueue(this.scheduler, stream, options));
  }

  #wrapQueue(queue: Queue): Stream {
    const resource = new StreamResource(queue, this.resource.children);
    return registerFinalizer(new Stream(this, queue, resource), resource);
  }

  /** Calls `body` once, and records its launches, fills and copies as a graph instead of running them. */
  record<Args extends unknown[]>(body: RecordedFunction<Args>, ...args: Args): Graph<Args> {
    this.assertNotDisposed();
    return new Graph(this, body, args);
  }

  /** Returns the milliseconds that the GPU spends on the work that `queueWork` queues on a stream. */
  async time(queueWork: () => unknown, options?: StreamOption): Promise<number> {
    validateOptions("time", options, STREAM_OPTION_KEYS);
    resolveQueue(this.scheduler, options?.stream);
    const stream = options?.stream ?? this.stream;
    using start = stream.record();
    const result = queueWork();
    if (result instanceof Promise) await result;
    using end = stream.record();
    return await end.millisecondsSince(start);
  }

  /** Calls `queueWork` repeatedly after a warm-up, and returns the median GPU time of a call, with its spread. */
  benchmark(queueWork: () => unknown, options?: BenchmarkOptions): Promise<Timing> {
    return benchmarkWork(this.stream, queueWork, options);
  }
}

/** Opens a GPU. Each thread opens its own `Device`. */
export function openDevice(ordinal: number = 0): Device {
  return new Device(Session.open(ordinal));
}
