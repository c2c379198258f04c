/** A schema with every default filled in and every unordered list sorted: its meaning. */
export interface Schema {
  name: string;
  /** The first role starts cases. */
  roles: string[];
  data: Map<string, FieldSchema>;
  input: string[];
  output: string[];
  /** The root net comes first. */
  nets: [Net, ...Net[]];
  cancel: CancelRule;
  deadline?: CaseDeadline;
}

export interface CancelRule {
  by: string[];
  /** Once this task has completed, nobody may cancel. */
  until?: string;
}

/** Either a duration, or an expression that gives an instant. */
export interface Due {
  afterMs?: number;
  at?: string;
}

export interface CaseDeadline extends Due {
  /** The code with which an overdue case fails. Without one it has an incident, and goes on. */
  fails?: string;
}

export type FieldSchema = boolean | Record<string, unknown>;

export interface Net {
  /** Only the root net has none. */
  name?: string;
  start: string;
  /** The role that takes every decision of this net, if the author wants central control. */
  manager?: string;
  tasks: Task[];
  /** The tasks that others name in `undo`. They are on no flow. */
  undoTasks: Task[];
  places: Place[];
}

export interface Place {
  name: string;
  next: string[];
}

export type Join = 'xor' | 'and' | 'or' | number;
export type Split = 'and' | 'xor' | 'or';

export interface Task {
  name: string;
  role?: string;
  /** The role that manages this task's region, if the author chose one. */
  manager?: string;
  reads: string[];
  writes: string[];
  /** In the author's order, since each may use the ones before it. */
  set: Assignment[];
  next: Branch[];
  split: Split;
  /** Acts as `xor` when absent, but the checker wants it stated where parallel branches meet. */
  join?: Join;
  /** Whether someone must claim and complete it: false for routing steps, timers and subnets. */
  work: boolean;
  afterMs?: number;
  while?: string;
  mutex?: string;
  cancels?: string[] | 'net' | 'case';
  each?: Each;
  net?: string;
  errors: { code: string; next: string[] }[];
  fails?: string;
  deadline?: Deadline;
  undo?: string;
  final: boolean;
  undoes: string[];
}

export interface Deadline extends Due {
  next: string[];
  /** Whether the work goes on as well. */
  keep: boolean;
  everyMs?: number;
}

export interface Assignment {
  field: string;
  expression: string;
}

export interface Branch {
  to: string;
  when?: string;
}

export interface Each {
  in: string;
  as: string;
  threshold?: number;
  wait: boolean;
  open: boolean;
  sequential: boolean;
}
