/** Cuts a list into chunks of at most `limit` in size. An item that is larger stands alone. */
export function chunk<T>(items: T[], limit: number, sizeOf: (item: T) => number): T[][] {
  if (items.length <= 1) return items.length === 0 ? [] : [items];
  const chunks: T[][] = [];
  let room = -1;
  for (const item of items) {
    const size = sizeOf(item);
    if (size > room) {
      chunks.push([]);
      room = limit;
    }
    chunks.at(-1)?.push(item);
    room -= size;
  }
  return chunks;
}
