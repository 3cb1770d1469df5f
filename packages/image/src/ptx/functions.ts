/** A kernel or function that PTX defines. */
export interface PtxFunction {
  /** A slice that keeps the declarations in memory. */
  readonly name: string;
  readonly isKernel: boolean;
  /** The parameters and the directives before the body, without comments. */
  readonly head: string;
  /** The bytes between the braces. */
  readonly body: Uint8Array;
}

const NAME = /^\.(?:entry|func)\b\s*(?:\.attribute\s*\([^]{0,200}?\)\s*\)\s*)?(?:\([^()]*\)\s*)?([\w$%]+)/;

/** `declarations` is the text between the previous top-level block and `body`, without comments. */
export function parseFunction(declarations: string, body: Uint8Array): PtxFunction | undefined {
  const code = declarations.replace(/\.pragma\s*;/g, "");
  const statement = code.slice(code.lastIndexOf(";") + 1);
  const start = statement.search(/\.(?:entry|func)\b/);
  const head = statement.slice(start);
  const name = start < 0 ? undefined : NAME.exec(head)?.[1];
  return name === undefined ? undefined : { name, isKernel: head.startsWith(".entry"), head, body };
}
