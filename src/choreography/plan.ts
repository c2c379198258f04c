import assert from 'node:assert/strict';
import type {
  CancelRule,
  Deployment,
  Enactment,
  Field,
  Net,
  Place,
  Task,
  Transition,
} from '#proto';
import { rolesNamedIn } from '../partition/neighbours.js';
import { Lookahead } from '../schema/analysis/lookahead.js';
import { compileExpression, type Expression } from '../schema/expression.js';
import { compileField, elementSchema, type FieldCheck } from '../schema/field-types.js';
import type { Transition as Behaviour } from '../schema/graph.js';
import { MAX_SUBNET_DEPTH } from '../schema/limits.js';
import type { FieldSchema, Split } from '../schema/model.js';
import { markOf } from './case/ids.js';
import { callerOf, type Scope } from './case/scope.js';

export interface PlannedField extends Field {
  /** For the whole value, and then for the elements at each depth. */
  checks: FieldCheck[];
}

/** An organization's partitions of one deployment, merged and compiled for its agents. */
export class Plan {
  readonly id: string;
  /** `PUBLISHER/NAME`. */
  readonly schema: string;
  readonly version: string;
  readonly initiator: string;
  readonly roles: string[];
  readonly enactment?: Enactment;
  readonly cancelRules: CancelRule[];
  readonly recallers: string[];
  /** Whether this organization has work that can be undone, or a task that undoes. */
  readonly hasUndo: boolean;
  readonly fields = new Map<number, PlannedField>();
  readonly tasks = new Map<number, Task>();
  readonly transitions = new Map<number, Transition>();
  readonly places = new Map<number, Place>();
  readonly nets = new Map<number, Net>();
  /** The regions that this organization manages, and in which role. */
  readonly regions = new Map<number, string>();
  /** The nets that only wrap the work of an `each`. */
  readonly implicitNets = new Set<number>();
  /** The organizations with which this one can exchange frames in a case, and itself. */
  readonly orgs: ReadonlySet<string>;
  readonly #orgs: Map<string, string>;
  readonly #expressions = new Map<string, Expression>();
  readonly #lookaheads = new Map<number, Lookahead>();
  #mark?: string;

  /** Throws if a partition cannot be run. */
  constructor(deployment: Deployment) {
    const { version, partitions, bindings } = deployment.proposal;
    this.id = deployment.id;
    this.schema = schemaOf(deployment);
    this.version = version;
    this.initiator = partitions[0]?.initiator ?? '';
    this.roles = partitions.map(({ role }) => role);
    this.cancelRules = partitions.flatMap(({ cancel }) => cancel ?? []);
    this.recallers = partitions.flatMap(({ recallers }) => recallers);
    this.hasUndo = partitions.some(({ tasks }) => tasks.some(({ undo, undoes }) => undo ?? undoes));
    this.#orgs = new Map(bindings.map(({ role, org }) => [role, org]));
    this.orgs = new Set(this.#orgs.values());

    for (const partition of partitions) {
      for (const role of rolesNamedIn(partition)) this.orgOf(role);
      for (const field of partition.fields) this.#addField(field);
      for (const task of partition.tasks) this.#addTask(task);
      for (const transition of partition.transitions)
        this.transitions.set(transition.id, transition);
      for (const place of partition.places) this.places.set(place.id, place);
      for (const { region } of partition.places) this.regions.set(region, partition.role);
      for (const net of partition.nets) this.#addNet(net);
      this.enactment ??= partition.enactment ?? undefined;
    }
  }

  field(id: number): PlannedField {
    return known(this.fields, id, 'field');
  }

  task(id: number): Task {
    return known(this.tasks, id, 'task');
  }

  transition(id: number): Transition {
    return known(this.transitions, id, 'transition');
  }

  place(id: number): Place {
    return known(this.places, id, 'place');
  }

  net(id: number): Net {
    return known(this.nets, id, 'net');
  }

  orgOf(role: string): string {
    return known(this.#orgs, role, 'role');
  }

  /** Whether the organization holds one of these roles. */
  holds(org: string, ...roles: string[]): boolean {
    return roles.some((role) => this.#orgs.get(role) === org);
  }

  rolesBoundOtherwiseIn(other: Plan): string[] {
    const moved = [...this.#orgs].filter(([role, org]) => (other.#orgs.get(role) ?? org) !== org);
    return moved.map(([role]) => role);
  }

  /** The organizations that take part in a net. Only its stoppers know them. */
  orgsIn(net: number): Set<string> {
    return new Set(this.net(net).roles.map((role) => this.orgOf(role)));
  }

  managerOf(scope: Scope): string {
    return callerOf(scope)?.manager ?? this.initiator;
  }

  managerOfRegion(region: number): string {
    return known(this.regions, region, 'region');
  }

  expression(source: string): Expression {
    const expression = this.#expressions.get(source) ?? compileExpression(source);
    this.#expressions.set(source, expression);
    return expression;
  }

  lookahead(join: Transition): Lookahead {
    let lookahead = this.#lookaheads.get(join.id);
    if (!lookahead) {
      const members = [...this.transitions.values()].filter(({ region }) => region === join.region);
      lookahead = new Lookahead(members.map(behaviourOf), join.id);
      this.#lookaheads.set(join.id, lookahead);
    }
    return lookahead;
  }

  /** What stands for the initiator in the ids of its cases. */
  get mark(): string {
    return (this.#mark ??= markOf(this.orgOf(this.initiator)));
  }

  #addField(field: Field): void {
    assert(field.depth <= MAX_SUBNET_DEPTH, `"${field.name}" is nested too deep`);
    assert(field.name !== '__proto__', 'a field has a name that no object can hold');
    const type = JSON.parse(field.type) as FieldSchema;
    const checks = Array.from({ length: field.depth + 1 }, (_, depth) =>
      compileField(elementSchema(type, depth)),
    );
    const writers = [...field.writers, ...(this.fields.get(field.id)?.writers ?? [])];
    const { id, name, depth } = field;
    this.fields.set(id, { id, name, type: field.type, depth, writers, checks });
  }

  #addTask(task: Task): void {
    this.tasks.set(task.id, task);
    if (task.instance) this.implicitNets.add(task.net);
    const sources = [
      ...task.branches.map(({ guard }) => guard),
      ...task.sets.map((set) => set.expression),
      task.call?.each?.list,
    ];
    for (const source of sources) if (source) this.expression(source);
  }

  /** Two roles of one organization may each have been told a part. */
  #addNet(net: Net): void {
    const other = this.nets.get(net.id);
    const roles = other?.roles.length ? other.roles : net.roles;
    this.nets.set(net.id, { ...net, roles, start: other?.start ?? net.start });
  }
}

export function publisherOf(deploymentId: string): string {
  return deploymentId.split('/', 1)[0] ?? '';
}

export function schemaOf({ id, proposal }: Deployment): string {
  return `${publisherOf(id)}/${proposal.name}`;
}

function known<Key, Item>(items: Map<Key, Item>, key: Key, kind: string): Item {
  const item = items.get(key);
  if (item === undefined) throw new Error(`the partition has no ${kind} ${String(key)}`);
  return item;
}

function behaviourOf(transition: Transition): Behaviour {
  const { id, join, quorum, inputs, outputs, clears, withdraws, forgives } = transition;
  return {
    ...{ id, inputs, outputs, clears, withdraws, forgives },
    join: quorum ?? (join === 'matched' ? 'or' : (join as Split)),
    detours: transition.detours.map(({ flows }, index, { length }) => {
      const ofDeadline = transition.deadline?.keep ? 'reminder' : 'deadline';
      const kind = transition.deadline && index === length - 1 ? ofDeadline : 'error';
      return { kind, places: flows.map(({ place }) => place) };
    }),
    split: transition.split as Split,
    milestone: transition.milestone ?? undefined,
    mutex: transition.mutex?.toString(),
    ends: (transition.ends ?? undefined) as Behaviour['ends'],
  };
}
