/**
 * How a schema comes into use. The publisher proposes to each organization its own partitions.
 * Once all have consented it activates the deployment, and the initiator says that it has.
 */
import { hash } from 'node:crypto';
import { type Binding, Control, type Deployment, Partition, Proposal } from '#proto';
import { messageOf, TuttiError } from '../api/errors.js';
import { continuing } from '../partition/compile.js';
import { groupBy } from '../partition/grouping.js';
import { rolesNamedIn } from '../partition/neighbours.js';
import { suggest } from '../schema/problem.js';
import type { Catalog } from './catalog.js';
import { CONTROL_LANE } from './channel/lane.js';
import { Plan, publisherOf } from './plan.js';
import type { Effects, Partner, Publish } from './turn.js';

const MAX_PROPOSAL_BYTES = 6 * 1024 * 1024;
const SCHEMA_NAME = /^[\p{L}\p{M}\p{N}_.-]{1,64}$/u;

export interface Circle {
  org: string;
  identity: string;
  partners: ReadonlyMap<string, Partner>;
}

export class Publishing {
  constructor(
    private readonly circle: Circle,
    private readonly catalog: Catalog,
    private readonly effects: Effects,
  ) {}

  /** Returns the deployment's id. */
  publish({ compiled, bind }: Publish): string {
    const { name, version, partitions, names } = continuing(
      this.catalog.namesOf(compiled.name),
      compiled,
    );
    const { org: publisher } = this.circle;
    const bindings = this.#bind(partitions, bind);
    const content = [name, version, JSON.stringify(bindings), ...partitions.map(fingerprint)];
    const id = `${publisher}/${hash('sha256', content.join()).slice(0, 16)}`;
    const own = this.catalog.all().filter((each) => publisherOf(each.id) === publisher);
    const serial = 1 + Math.max(0, ...own.map(({ proposal }) => proposal.serial));

    const orgOf = ({ role }: Partition): string => bind.get(role) ?? role;
    const shares = groupBy(partitions, orgOf);
    const proposalFor = (org: string): Proposal => {
      const share = shares.get(org) ?? [];
      const named = new Set(share.flatMap((partition) => [...rolesNamedIn(partition)]));
      const known = bindings.filter(({ role }) => named.has(role));
      return { name, version, serial, partitions: share, bindings: known };
    };
    const others = [...shares.keys()].filter((org) => org !== publisher);
    const proposals = new Map(others.map((org) => [org, proposalFor(org)]));
    for (const [org, proposal] of proposals) {
      if (Proposal.encode(proposal).finish().length <= MAX_PROPOSAL_BYTES) continue;
      throw new TuttiError(
        'too_large',
        `The partition for ${org} is over ${MAX_PROPOSAL_BYTES} bytes.`,
      );
    }

    for (const [org, proposal] of proposals) this.#send(org, { deployment: id, proposal });
    const deployment = {
      id,
      proposal: { ...proposalFor(publisher), bindings },
      accepted: true,
      activeSerial: this.catalog.get(id)?.activeSerial ?? 0,
      initiator: bindings[0]?.org ?? null,
      awaited: others.map((org) => ({ org, objection: null })),
      names,
    };
    this.#activateIfAgreed(deployment);
    return id;
  }

  /** Accepts the newest proposal of a schema, and returns its id. */
  accept(schema: string): string {
    const [newest] = this.catalog
      .named(schema)
      .sort((a, b) => b.proposal.serial - a.proposal.serial) as [Deployment];
    const objection = newest.accepted ? undefined : this.#consent(newest);
    if (objection)
      throw new TuttiError('conflict', `"${schema}" cannot be accepted: ${objection}.`);
    return newest.id;
  }

  /** A new partner may be the one for which a proposal was waiting. */
  reconsider(): void {
    for (const deployment of this.catalog.all()) {
      if (!deployment.accepted && this.#isTrusted(deployment)) this.#consent(deployment);
    }
  }

  /** Throws if the frame is garbled, or is not one that this sender may send. */
  receive(bytes: Uint8Array, from: string): void {
    const { deployment: id, proposal, consent, activate, activated } = Control.decode(bytes);
    const publisher = proposal || activate ? from : this.circle.org;
    if (publisherOf(id) !== publisher)
      throw new Error(`only ${publisher} publishes under its name`);
    if (proposal) {
      this.#receiveProposal(id, proposal);
      return;
    }
    const deployment = this.catalog.get(id);
    if (!deployment?.accepted) throw new Error('it is about a schema that was not accepted here');
    if (consent) this.#receiveConsent(deployment, from, consent.objection);
    if (activate) this.#send(from, { deployment: id, activated: activate });
    const serial = (activate ?? (from === deployment.initiator ? activated : null))?.serial;
    if (serial) this.#save(Object.assign(deployment, { activeSerial: serial }));
  }

  #bind(partitions: Partition[], bind: Map<string, string>): Binding[] {
    const roles = partitions.map(({ role }) => role);
    for (const role of bind.keys()) {
      if (roles.includes(role)) continue;
      const advice = suggest(role, roles, `Its roles are ${roles.join(', ')}.`);
      throw new TuttiError('bad_request', `The schema has no role "${role}". ${advice}`);
    }
    return roles.map((role) => {
      const org = bind.get(role) ?? role;
      const identity = this.#identityOf(org);
      if (identity !== undefined) return { role, org, identity };
      const advice = `Add its card with "tutti partner add", or use --bind ${role}=ORG.`;
      throw new TuttiError(
        'conflict',
        `The role "${role}" goes to ${org}, which is not a partner. ${advice}`,
      );
    });
  }

  #receiveProposal(id: string, proposal: Proposal): void {
    if (!SCHEMA_NAME.test(proposal.name)) throw new Error("the schema's name is malformed");
    const fresh = {
      id,
      proposal,
      accepted: false,
      activeSerial: 0,
      initiator: null,
      awaited: [],
      names: [],
    };
    // What was accepted under an id stays as it was accepted, whatever is proposed again.
    const deployment = this.catalog.get(id) ?? fresh;
    deployment.proposal.serial = proposal.serial;
    this.#save(deployment);
    const objection =
      deployment.accepted || this.#isTrusted(deployment)
        ? this.#consent(deployment)
        : this.#objectionTo(deployment);
    if (objection) this.#send(publisherOf(id), { deployment: id, consent: { objection } });
  }

  /** Returns what stands in the way, if anything does. */
  #consent(deployment: Deployment): string | undefined {
    const objection = this.#objectionTo(deployment);
    if (objection) return objection;
    this.#save(Object.assign(deployment, { accepted: true }));
    this.#send(publisherOf(deployment.id), {
      deployment: deployment.id,
      consent: { objection: null },
    });
    return undefined;
  }

  #objectionTo(deployment: Deployment): string | undefined {
    const { org: self } = this.circle;
    for (const { org, identity } of deployment.proposal.bindings) {
      const known = this.#identityOf(org);
      if (known === undefined) return `${self} must first add ${org} as a partner`;
      if (known !== identity) return `${self} knows another organization by the name ${org}`;
    }
    try {
      const plan = new Plan(deployment);
      const isOurs = plan.roles.length > 0 && plan.roles.every((role) => plan.holds(self, role));
      return isOurs ? undefined : `the partition is not for ${self}`;
    } catch (error) {
      return `the partition cannot be run: ${messageOf(error)}`;
    }
  }

  #receiveConsent(deployment: Deployment, from: string, objection: string | null): void {
    const others = deployment.awaited.filter(({ org }) => org !== from);
    if (others.length === deployment.awaited.length) return;
    deployment.awaited = objection === null ? others : [...others, { org: from, objection }];
    this.#activateIfAgreed(deployment);
  }

  #activateIfAgreed(deployment: Deployment): void {
    const { id, proposal, awaited, initiator } = deployment;
    const { serial, bindings } = proposal;
    if (awaited.length === 0) {
      if (initiator === this.circle.org) deployment.activeSerial = serial;
      for (const org of new Set(bindings.map((binding) => binding.org))) {
        if (org !== this.circle.org) this.#send(org, { deployment: id, activate: { serial } });
      }
    }
    this.#save(deployment);
  }

  #isTrusted({ id }: Deployment): boolean {
    return this.circle.partners.get(publisherOf(id))?.autoAccept === true;
  }

  #identityOf(org: string): string | undefined {
    const { circle } = this;
    return org === circle.org ? circle.identity : circle.partners.get(org)?.identity;
  }

  #save(deployment: Deployment): void {
    this.catalog.put(deployment);
    this.effects.commit.deployments.push(deployment);
  }

  #send(to: string, control: Control.$Properties): void {
    this.effects.frames.push({ to, lane: CONTROL_LANE, bytes: Control.encode(control).finish() });
  }
}

function fingerprint(partition: Partition): string {
  return hash('sha256', Partition.encode(partition).finish());
}
