import { type Dirent, lstatSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { sep } from "node:path";

/** A `Buffer` where the name is not UTF-8, as from an old archive: no string would open that file. */
export type RawPath = string | Buffer;

export type WalkEntry =
  | { readonly type: "file"; readonly path: RawPath }
  | { readonly type: "dangling-link"; readonly path: RawPath }
  | { readonly type: "error"; readonly path: RawPath; readonly error: unknown };

interface Child {
  readonly path: RawPath;
  readonly type: "file" | "directory" | "link" | "other";
}

const DANGLING_LINK_CODES: ReadonlySet<unknown> = new Set(["ENOENT", "ENOTDIR", "ELOOP"]);

function appendSeparator(directory: string): string {
  return directory.endsWith(sep) || directory.endsWith("/") ? directory : directory + sep;
}

/** Returns a key that all names of one file share, or `undefined` if the file system gives no exact inode number. */
export function getFileId({ dev, ino }: Stats): string | undefined {
  return ino === 0 || !Number.isSafeInteger(ino) ? undefined : `${dev}:${ino}`;
}

/** Adds `fileId` to `visitedIds`, and returns whether it was new. A file without an id is always new. */
export function markVisited(visitedIds: Set<string>, fileId: string | undefined): boolean {
  return fileId === undefined || visitedIds.size < visitedIds.add(fileId).size;
}

function getChildType(child: Dirent | Stats): Child["type"] {
  return child.isFile()
    ? "file"
    : child.isDirectory()
      ? "directory"
      : child.isSymbolicLink()
        ? "link"
        : "other";
}

/** Lists the children of `directory`, sorted by name. */
function listChildren(directory: RawPath): Child[] {
  if (typeof directory === "string") {
    const prefix = appendSeparator(directory);
    const children = readdirSync(directory, { withFileTypes: true });
    if (!children.some(({ name }) => name.includes("\uFFFD")))
      return children
        .sort((a, b) => (a.name < b.name ? -1 : 1))
        .map((child) => ({ path: prefix + child.name, type: getChildType(child) }));
  }
  const prefix =
    typeof directory === "string"
      ? Buffer.from(appendSeparator(directory))
      : Buffer.concat([directory, Buffer.from(sep)]);
  return readdirSync(directory, "buffer")
    .sort((a, b) => a.compare(b))
    .map((name) => Buffer.concat([prefix, name]))
    .map((path) => ({ path, type: getChildType(lstatSync(path)) }));
}

/** Lists the files under a directory in a fixed order: first its own, then those that its links lead to outside it. */
export class DirectoryWalker {
  readonly #root: string;
  readonly #visitedDirectories = new Set<string>();
  /** Every symbolic link that the walk has reached. */
  readonly links: RawPath[] = [];

  constructor(root: string) {
    this.#root = root;
  }

  *walk(): Generator<WalkEntry> {
    const rootPrefix = appendSeparator(realpathSync(this.#root));
    const followedTargets = new Set<string>();
    yield* this.#walkDirectory(this.#root);
    for (const path of this.links) {
      let target: string;
      let stats: Stats;
      try {
        [target, stats] = [realpathSync.native(path), statSync(path)];
      } catch (error) {
        const isDangling = DANGLING_LINK_CODES.has((error as NodeJS.ErrnoException).code);
        yield isDangling ? { type: "dangling-link", path } : { type: "error", path, error };
        continue;
      }
      if (target.startsWith(rootPrefix) || !markVisited(followedTargets, target)) continue;
      if (stats.isFile()) yield { type: "file", path };
      // A link to an ancestor would add every sibling of the root.
      else if (stats.isDirectory() && !rootPrefix.startsWith(appendSeparator(target)))
        yield* this.#walkDirectory(path);
    }
  }

  /** It keeps its own stack, because nested generators would pass each file through every level. */
  *#walkDirectory(root: RawPath): Generator<WalkEntry> {
    const pending: Child[] = [{ path: root, type: "directory" }];
    for (let next; (next = pending.pop());) {
      const { path, type } = next;
      if (type === "file") yield { type, path };
      else if (type === "link") this.links.push(path);
      else if (type === "directory") {
        try {
          if (!markVisited(this.#visitedDirectories, getFileId(statSync(path)))) continue;
          for (const child of listChildren(path).reverse()) pending.push(child);
        } catch (error) {
          yield { type: "error", path, error };
        }
      }
    }
  }
}
