import { buffer } from "node:stream/consumers";
import type { ByteSource } from "@smkit/image";
import { sliceSource } from "@smkit/image/support";
import { joinBundles } from "./code/bundles.ts";
import type { ScanContext } from "./code/context.ts";
import { readCodeFile } from "./code/read-code.ts";
import { mayHaveAppendedZip } from "./formats/appended-zip.ts";
import { type Classification, classifyFile } from "./formats/classify.ts";
import { detectFormat, HEAD_BYTES, isArchive } from "./formats/detect.ts";
import { isDataArchive, isTestDataPath } from "./formats/file-names.ts";
import { type FileContext, findUnknownFileError } from "./formats/unknown.ts";
import { createArchiveError, toReadError } from "./model/errors.ts";
import { findExcludedFile } from "./model/excluded.ts";
import { MAX_METADATA_BYTES } from "./model/limits.ts";
import { createEmptyFile, type FileLocation, getInnermostPath, type LocatedFile } from "./model/location.ts";
import { isPackageMetadata, OwnerIndex } from "./packages/owners.ts";
import { Budget, LimitError } from "./sources/archive/budget.ts";
import { ChunkReader, type Chunks, readChunks, wrapArchiveErrors } from "./sources/archive/chunks.ts";
import { decompressChunks, gunzipSmallFile } from "./sources/archive/decompress.ts";
import type { ArchiveEntry, EntryContent } from "./sources/archive/entry.ts";
import { readSourceEntries, readStreamEntries } from "./sources/archive/readers.ts";
import { skipToRpmPayload } from "./sources/archive/rpm.ts";
import { Spool } from "./sources/archive/spool.ts";
import { createBufferSource } from "./sources/disk/file-source.ts";
import { resolvePath } from "./sources/tree/file-tree.ts";
import { MemoryTree } from "./sources/tree/memory-tree.ts";

/** A stream that ends within this many bytes is processed as one buffer. */
const SMALL_STREAM_BYTES = 8 * HEAD_BYTES;

/** An archive whose entries are being read. */
interface Container {
  readonly location: FileLocation;
  readonly isTestData: boolean;
  readonly tree: MemoryTree;
  readonly files: LocatedFile[];
}

/** A file that is being read, with the list that its results go to. */
interface StreamState {
  readonly location: FileLocation;
  readonly isTestData: boolean;
  readonly output: LocatedFile[];
  readonly depth: number;
  /** The package that this stream is the payload of. Its members are added to that package. */
  readonly payloadOf?: Container;
  /** The stream must be an archive, as the payload of a package must. */
  readonly requiresArchive?: boolean;
  /** Read to the end even if the head is unknown: a checksum mismatch may show that the file was a binary. */
  readonly hasChecksum?: boolean;
  /** The stream is the output of a decompressor, so its size is not declared. */
  readonly isDecompressed?: boolean;
  /** Set once the stream is known to be an archive. */
  readonly result: { isArchive: boolean };
}

function describeFile({ location, isTestData, isDecompressed = false }: StreamState): FileContext {
  return { path: getInnermostPath(location), isNamed: false, isTestData, isDecompressed };
}

/** Whether the error of an archive can be ignored: it has shown no binary, and its name or directory marks it as data. */
function isIgnorable({ location, isTestData, output }: StreamState, previousFileCount: number): boolean {
  return output.length === previousFileCount && isDataArchive(getInnermostPath(location), isTestData);
}

/** Reads one archive on disk and all that is nested in it, one member at a time. */
export class ArchiveScanner {
  readonly #budget: Budget;
  readonly #context: ScanContext;
  readonly #exclude: RegExp | undefined;
  #metadataBytes = 0;
  memberCount = 0;

  /** A layer of an image gets no `exclude`, because its scan is cached. */
  constructor(budget: Budget, context: ScanContext, exclude?: RegExp) {
    this.#exclude = exclude;
    this.#budget = budget;
    this.#context = context;
  }

  readonly #checkpoint = (): Promise<void> | undefined => this.#context.hooks.checkpoint?.();

  async scanSource(
    source: ByteSource,
    { code, archive, error }: Classification,
    state: StreamState,
  ): Promise<void> {
    if (error) throw error;
    const file = code && (await readCodeFile(code, source, state.location, this.#context));
    if (file) state.output.push(file);
    if (!archive) return;
    const { format, start } = archive;
    if (format !== "zip" && format !== "deb") return this.#scanStream(readChunks(source), state);
    state.result.isArchive = true;
    await this.#scanEntries(
      readSourceEntries(format, sliceSource(source, start), this.#budget, this.#checkpoint),
      state,
    );
  }

  /** Scans a file of a container layer. Even an exceeded limit is the file's own error, since a later layer may delete it. */
  async scanLayerMember(
    member: string,
    content: EntryContent,
  ): Promise<{ files?: LocatedFile[]; content?: Buffer; memberCount?: number }> {
    const files: LocatedFile[] = [];
    const previousCount = this.memberCount + 1;
    try {
      const parent = { location: { path: "", members: [] }, isTestData: false, files };
      const metadata = await this.#scanMember(member, content, parent, 1);
      if (metadata) return { content: metadata };
    } catch (error) {
      files.push(
        createEmptyFile({ path: "", members: [member] }, "other", content.size, [toReadError(error)]),
      );
    }
    const memberCount = this.memberCount - previousCount;
    return { ...(files.length > 0 && { files }), ...(memberCount > 0 && { memberCount }) };
  }

  async #scanStream(chunks: Chunks, state: StreamState): Promise<void> {
    this.#budget.checkNesting(state.depth);
    await using reader = new ChunkReader(chunks);
    const prefix = await reader.peek(SMALL_STREAM_BYTES);
    const isComplete = prefix.length < SMALL_STREAM_BYTES;
    const head = prefix.subarray(0, HEAD_BYTES);
    const file = describeFile(state);
    const text = head.toString("latin1");
    const format = detectFormat(head, file.path, text);
    const content = this.#addCheckpoints(reader.readUntil());
    if (state.requiresArchive && !isArchive(format))
      throw (
        findUnknownFileError(file, text) ?? createArchiveError("damaged", "its payload has no known format")
      );

    if (!isArchive(format) || format === "zip" || format === "deb") {
      if (isComplete) return await this.#scanBuffered(createBufferSource(prefix), state);
      if (format || mayHaveAppendedZip(text, file.path)) return await this.#scanSpooled(content, state);
      const error = findUnknownFileError(file, text);
      if (error) throw error;
      if (state.hasChecksum) for await (const _ of content);
      return;
    }
    state.result.isArchive = true;
    if (format === "tar" || format === "cpio")
      return await this.#scanEntries(readStreamEntries(format, content, this.#budget), state);
    const inner = { ...state, depth: state.depth + 1, hasChecksum: false };
    if (format === "rpm") {
      await skipToRpmPayload(reader);
      return await this.#scanStream(content, { ...inner, requiresArchive: true });
    }
    const decoded =
      (format === "gzip" && isComplete && gunzipSmallFile(prefix)) || decompressChunks(format, content);
    await this.#scanStream(this.#countDecodedBytes(decoded), { ...inner, isDecompressed: true });
  }

  #scanBuffered(source: ByteSource, state: StreamState): Promise<void> {
    return this.scanSource(source, classifyFile(source, describeFile(state)), state);
  }

  async #scanSpooled(chunks: Chunks, state: StreamState): Promise<void> {
    using spool = new Spool(this.#budget.maxMemoryBytes);
    for await (const chunk of chunks) {
      spool.write(chunk);
      this.#budget.checkBufferedFile(spool.size);
      if (state.isDecompressed) this.#budget.checkUnsizedFile(spool.size);
    }
    await this.#scanBuffered(spool.toSource(), state);
  }

  async *#addCheckpoints(chunks: Chunks): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      await this.#checkpoint();
      yield chunk;
    }
  }

  async *#countDecodedBytes(chunks: Chunks): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      this.#budget.addDecodedBytes(chunk.length);
      yield chunk;
    }
  }

  async #scanEntries(entries: AsyncIterable<ArchiveEntry>, state: StreamState): Promise<void> {
    const { location, isTestData, payloadOf } = state;
    const container = payloadOf ?? { location, isTestData, tree: new MemoryTree(), files: [] };
    try {
      for await (const entry of entries) {
        await this.#checkpoint();
        await this.#scanEntry(entry, container, state.depth + 1);
      }
    } finally {
      if (!payloadOf) for (const file of finishContainer(container)) state.output.push(file);
    }
  }

  async #scanEntry(
    { path, node, content }: ArchiveEntry,
    container: Container,
    depth: number,
  ): Promise<void> {
    const member = path.replace(/^(?:\.\/)+/, "");
    if (!content?.isPayload) container.tree.addNode(member, node);
    if (!content) return;
    const metadata = await this.#scanMember(
      member,
      content,
      container,
      depth,
      content.isPayload ? container : undefined,
    );
    if (metadata) container.tree.addNode(member, node, metadata);
  }

  /** Adds the member's files to `parent`. Returns its bytes instead if it is package metadata. */
  async #scanMember(
    member: string,
    { size, chunks, hasChecksum = false, isUnsupported = false }: EntryContent,
    parent: Omit<Container, "tree">,
    depth: number,
    payloadOf?: Container,
  ): Promise<Buffer | undefined> {
    this.memberCount++;
    const state: StreamState = {
      location: { path: parent.location.path, members: [...parent.location.members, member] },
      isTestData: parent.isTestData || isTestDataPath(member),
      output: parent.files,
      depth,
      hasChecksum,
      ...(payloadOf && { payloadOf }),
      result: { isArchive: isUnsupported },
    };
    const previousFileCount = parent.files.length;
    try {
      if (isPackageMetadata(member) && this.#metadataBytes + size <= MAX_METADATA_BYTES) {
        this.#metadataBytes += size;
        return await buffer(wrapArchiveErrors(chunks));
      }
      const excludedFile = findExcludedFile(state.location, this.#exclude);
      if (excludedFile) parent.files.push(excludedFile);
      else await this.#scanStream(chunks, state);
    } catch (error) {
      if (error instanceof LimitError) throw error;
      const readError = toReadError(error);
      if (!state.result.isArchive || !isIgnorable(state, previousFileCount))
        parent.files.push(createEmptyFile(state.location, "other", size, [readError]));
    }
    return undefined;
  }
}

/** Joins the bundles of an archive that has been read, and gives its files their owners. */
function finishContainer({ location, tree, files }: Container): LocatedFile[] {
  const level = location.members.length;
  const owners = new OwnerIndex(tree, "");
  return joinBundles(
    files,
    ({ members }) => (members.length === level + 1 ? members[level] : undefined),
    (path) => resolvePath(tree, path) ?? path,
  ).map((located) => ({ ...located, file: owners.addOwner(located.file, located.location.members[level]!) }));
}

/** Scans the members of the archive in `source`. An error that ends the archive is added as a file of kind `archive`. */
export async function scanArchive(
  source: ByteSource,
  archive: NonNullable<Classification["archive"]>,
  { location, isNamed, isTestData }: { location: FileLocation; isNamed: boolean; isTestData: boolean },
  { settings, hooks }: ScanContext,
): Promise<{ files: LocatedFile[]; memberCount: number }> {
  // Progress is the part of the archive that has been read, so its members do not report their own.
  const scanner = new ArchiveScanner(
    new Budget(source.size),
    {
      settings,
      hooks: { ...hooks, onBytesRead: undefined },
    },
    settings.exclude,
  );
  const countingSource: ByteSource = {
    size: source.size,
    read(offset, length) {
      hooks.onBytesRead?.(length);
      return source.read(offset, length);
    },
  };
  const state: StreamState = { location, isTestData, output: [], depth: 1, result: { isArchive: true } };
  try {
    await scanner.scanSource(countingSource, { archive }, state);
  } catch (error) {
    const readError = toReadError(error);
    if (isNamed || !isIgnorable(state, 0))
      state.output.push(createEmptyFile(location, "archive", source.size, [readError]));
  }
  return { files: state.output, memberCount: scanner.memberCount };
}
