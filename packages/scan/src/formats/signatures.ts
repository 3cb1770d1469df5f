/** A format, its signature as Latin-1 text, and the signature's offset. */
type Signature<Format> = readonly [format: Format, text: string, offset?: number];

/** Returns a function that finds the first of `signatures` that a file's Latin-1 text has. */
export function createSignatureFinder<Format>(
  signatures: readonly Signature<Format>[],
): (text: string) => Format | undefined {
  const rows = signatures.map(([format, signature, offset = 0]) => ({ format, signature, offset }));
  // Comparing one character rejects nearly every file, and costs less than a call to `startsWith`.
  return (text) =>
    rows.find(({ signature, offset }) => text[offset] === signature[0] && text.startsWith(signature, offset))
      ?.format;
}
