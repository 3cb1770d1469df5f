import { statSync } from "node:fs";
import { resolveMachine } from "@smkit/arch";
import { getSiblingPath, joinBundles } from "./code/bundles.ts";
import { createDiskEnvironment, type DiskScan } from "./environment/disk-environment.ts";
import { toReadError } from "./model/errors.ts";
import { createEmptyFile, type FileLocation, type LocatedFile } from "./model/location.ts";
import { listSkippedFiles } from "./model/skipped.ts";
import type { ScannedPath, ScanOptions } from "./model/types.ts";
import { reportImportedLinks } from "./packages/dangling-links.ts";
import { OwnerIndex } from "./packages/owners.ts";
import type { DiskFileResult } from "./scan-disk-file.ts";
import type { ImageSourceResult } from "./scan-image-source.ts";
import { type DirectoryResult, Scheduler } from "./scheduler.ts";
import { DirectoryWalker, type RawPath } from "./sources/disk/directory-walker.ts";
import { diskTree, toTreePath } from "./sources/disk/disk-tree.ts";
import { findEnclosingImage, findImageLocation } from "./sources/oci/detect.ts";

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false; // Opening the path reports the error.
  }
}

const listFiles = (results: readonly DiskFileResult[]): LocatedFile[] =>
  results.flatMap(({ scan }) => scan?.files ?? []);

interface PathScan extends DiskScan {
  readonly results: DiskFileResult[];
  readonly files: LocatedFile[];
  /** The number of examined files that are not in `results`. */
  readonly irrelevantCount: number;
}

/** Pairs each binary that has several names with the paths that were skipped because it had been read. */
function listAliases(results: DirectoryResult["files"]): DiskScan["aliases"] {
  const binariesById = new Map<string | undefined, LocatedFile>();
  for (const [, { info, scan }] of results)
    if (info?.fileId && scan?.files[0]?.dynamic && !scan.isArchive)
      binariesById.set(info.fileId, scan.files[0]);
  return results.flatMap(([path, { info, scan }]) => {
    const binary = scan ? undefined : binariesById.get(info?.fileId);
    return binary ? [[path, binary] as const] : [];
  });
}

async function scanDirectory(root: string, scheduler: Scheduler): Promise<PathScan> {
  const walker = new DirectoryWalker(root);
  const danglingLinks: FileLocation[] = [];
  const unreadablePaths: LocatedFile[] = [];
  function* walkFiles(): Generator<RawPath> {
    for (const entry of walker.walk()) {
      if (entry.type === "file") {
        yield entry.path;
        continue;
      }
      const location = { path: entry.path.toString(), members: [] };
      if (entry.type === "dangling-link") danglingLinks.push(location);
      else unreadablePaths.push(createEmptyFile(location, "other", 0, [toReadError(entry.error)]));
    }
  }
  const { files: resultsWithPaths, irrelevantCount } = await scheduler.scanFiles(root, walkFiles());
  const results = resultsWithPaths.map(([, result]) => result);
  const files = listFiles(results);
  return {
    results,
    files: [...files, ...unreadablePaths, ...reportImportedLinks(danglingLinks, files)],
    irrelevantCount,
    aliases: listAliases(resultsWithPaths),
    linkPaths: walker.links.map(String),
  };
}

function toPathScan(path: string, result: DiskFileResult): PathScan {
  const files = listFiles([result]);
  if (files.length === 0 && !result.scan?.isArchive)
    files.push(createEmptyFile({ path, members: [] }, "other", result.info?.size ?? 0));
  return { results: [result], files, irrelevantCount: 0, aliases: [], linkPaths: [] };
}

/** Lists the files that the manifests in `files` name, but that have not been read. */
function listMissingModules(files: readonly LocatedFile[]): string[] {
  const modulePaths = files.flatMap(({ location, manifest }) =>
    (manifest?.modules ?? []).map(({ file }) => getSiblingPath(location.path, file)),
  );
  return [...new Set(modulePaths).difference(new Set(files.map(({ file }) => file.path)))];
}

async function completePath(
  path: string,
  isDirectoryPath: boolean,
  pathScan: PathScan,
  scheduler: Scheduler,
): Promise<ScannedPath> {
  const { results, files: locatedFiles } = pathScan;
  const kind = isDirectoryPath ? "folder" : results[0]!.scan?.isArchive ? "archive" : "file";
  for (const modulePath of listMissingModules(locatedFiles)) {
    const result = await scheduler.scanFile({ path: modulePath });
    results.push(result);
    locatedFiles.push(...listFiles([result]));
  }
  const joinedFiles = joinBundles(locatedFiles, (location) =>
    location.members.length === 0 ? location.path : undefined,
  );
  const owners = new OwnerIndex(diskTree, `${toTreePath(path)}/`);
  // A member that its own archive's metadata does not list belongs to the owner of the archive.
  const files = joinedFiles.map(({ location, file }) => owners.addOwner(file, toTreePath(location.path)));
  const environment = createDiskEnvironment(path, kind === "archive", pathScan, owners);
  const examined = results.reduce(
    (count, { info, scan }) => count + (info && scan ? 1 + scan.memberCount : 0),
    pathScan.irrelevantCount,
  );
  return {
    path,
    kind,
    files,
    examined,
    skipped: listSkippedFiles(files),
    ...(environment && { environment }),
  };
}

async function scanIfImage(
  path: string,
  scheduler: Scheduler,
  options: ScanOptions,
): Promise<ImageSourceResult> {
  const location = findImageLocation(path);
  return (
    location && (await import("./scan-image-source.ts")).scanImageSource(path, location, scheduler, options)
  );
}

/** An image with CUDA code in the directory has been read as an archive, so it is read again and gets its own result. */
async function scanDirectoryAndImages(
  path: string,
  scheduler: Scheduler,
  options: ScanOptions,
): Promise<ScannedPath[]> {
  const pathScan = await scanDirectory(path, scheduler);
  const imagesByPath = new Map<string | undefined, ScannedPath[]>();
  const hasContent = ({ file }: LocatedFile): boolean => file.modules.length + file.damage.length > 0;
  for (const imagePath of new Set(
    pathScan.files.filter(hasContent).map(({ location }) => findEnclosingImage(location)),
  )) {
    const images = imagePath && (await scanIfImage(imagePath, scheduler, options));
    if (Array.isArray(images)) imagesByPath.set(imagePath, images);
  }
  if (imagesByPath.size === 0) return [await completePath(path, true, pathScan, scheduler)];
  const files = pathScan.files.filter(({ location }) => !imagesByPath.has(findEnclosingImage(location)));
  const others = files.some(hasContent)
    ? [await completePath(path, true, { ...pathScan, files }, scheduler)]
    : [];
  return [others, ...imagesByPath.values()].flat();
}

async function scanInput(path: string, scheduler: Scheduler, options: ScanOptions): Promise<ScannedPath[]> {
  const imageResult = await scanIfImage(path, scheduler, options);
  if (Array.isArray(imageResult)) return imageResult;
  if (!imageResult && isDirectory(path)) return scanDirectoryAndImages(path, scheduler, options);
  // Standard input has already been read.
  const result = imageResult
    ? { info: { size: 0, fileId: undefined }, scan: imageResult }
    : await scheduler.scanFile({ path, isNamed: true });
  return [await completePath(path, false, toPathScan(path, result), scheduler)];
}

/**
 * Finds the CUDA code in files, directories, archives and container images, whose formats are detected from their
 * content. Each path has one result, unless it holds several images or the scan needs several platforms of one.
 * A path that is missing or cannot be read does not throw: it is reported as a file's `damage`.
 */
export async function scan(paths: readonly string[], options: ScanOptions = {}): Promise<ScannedPath[]> {
  options.signal?.throwIfAborted();
  // An invalid machine throws even if no file has code to judge.
  for (const machine of options.machines ?? [])
    resolveMachine(typeof machine === "string" ? { gpu: machine } : machine);
  await using scheduler = new Scheduler(options);
  const scannedPaths: ScannedPath[][] = [];
  const pendingPaths = paths.entries();
  async function scanPendingPaths(): Promise<void> {
    for (const [index, path] of pendingPaths) scannedPaths[index] = await scanInput(path, scheduler, options);
  }
  try {
    await Promise.all(Array.from({ length: scheduler.threadCount }, scanPendingPaths));
  } catch (error) {
    throw scheduler.tracker.abort(error).cause;
  }
  return scannedPaths.flat();
}
