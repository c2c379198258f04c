/** Cuts a list into chunks of at most `limit` in size. An item that is larger stands alone. */
export function chunk<T>(items: readonly T[], limit: number, sizeOf: (item: T) => number): T[][] {
  const chunks: T[][] = [];
  let room = -1;
  for (const item of items) {
    const size = items.length === 1 ? 0 : sizeOf(item);
    if (size > room) {
      chunks.push([]);
      room = limit;
    }
    chunks.at(-1)?.push(item);
    room -= size;
  }
  return chunks;
}
