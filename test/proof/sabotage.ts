import { Partition } from '#proto';

/** Changes the matching tasks and transitions of a partition. Says whether there were any. */
export function where(matches, changes) {
  return ({ tasks, transitions }) => {
    const parts = [...tasks, ...transitions].filter(matches);
    for (const part of parts) Object.assign(part, changes(part));
    return parts.length > 0;
  };
}

/** The specimen with its partitions sabotaged, unless they have nothing that the sabotage changes. */
export function sabotaged(specimen, sabotage) {
  const partitions = specimen.compiled.partitions.map((it) =>
    Partition.decode(Partition.encode(it).finish()),
  );
  if (partitions.filter(sabotage).length === 0) return undefined;
  return { ...specimen, compiled: { ...specimen.compiled, partitions } };
}
