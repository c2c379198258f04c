import type { Position, Problem, Verdict } from '../schema/problem.js';
import { type Compiled, compileText } from './compile.js';
import { rolesNamedIn } from './neighbours.js';

/** Who does what in a schema, and who may learn what. */
export interface Overview {
  name: string;
  version: string;
  roles: { role: string; tasks: string[]; fields: string[]; partners: string[] }[];
  fields: { field: string; knownTo: string[] }[];
  regions: { net?: string; manager: string; tasks: string[]; reasons: string[] }[];
}

export interface CheckReport extends Partial<Overview> {
  verdict: Verdict;
  problems: (Problem & Position)[];
}

/** Checks the text of a schema file. Unless it is invalid, the report has its overview too. */
export function checkSchema(text: string): CheckReport {
  const { verdict, problems, compiled } = compileText(text);
  return { verdict, problems, ...(compiled && overview(compiled)) };
}

/** Read from the partitions themselves, so that it shows what each role would really be sent. */
function overview({ name, version, layout, placement, partitions }: Compiled): Overview {
  const roles = partitions.map((partition) => ({
    role: partition.role,
    tasks: partition.tasks.filter(({ instance }) => !instance).map((task) => task.name),
    fields: partition.fields.map((field) => field.name).sort(),
    partners: [...rolesNamedIn(partition)].filter((role) => role !== partition.role).sort(),
  }));
  const known = roles.map(({ role, fields }) => ({ role, fields: new Set(fields) }));
  return {
    name,
    version,
    roles,
    fields: [...layout.schema.data.keys()].map((field) => ({
      field,
      knownTo: known.filter(({ fields }) => fields.has(field)).map(({ role }) => role),
    })),
    regions: placement.regions.flatMap(({ sites, reasons }) => {
      const [first] = sites;
      if (!first || reasons.length === 0) return [];
      const tasks = sites.map(({ task }) => task.name);
      return { net: first.net.graph.net.name, manager: placement.managerOf(first), tasks, reasons };
    }),
  };
}
