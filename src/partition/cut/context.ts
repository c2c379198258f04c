import type * as wire from '#proto';
import { cycles } from '../../schema/analysis/digraph.js';
import { fieldsOf, historyUsedBy } from '../../schema/dataflow.js';
import { at, placesFedBy } from '../../schema/graph.js';
import type { Due } from '../../schema/model.js';
import { Disclosure } from '../disclosure.js';
import {
  type Layout,
  type NetLayout,
  type Site,
  sitesAt,
  trimmedBy,
  undoneBy,
  usersOf,
} from '../layout.js';
import type { Placement } from '../placement.js';
import type { Writer } from '../walk.js';
import type { Numbering } from './numbering.js';

/** What is worked out once for a whole schema, and used in cutting each part of it. */
export class Cut {
  readonly disclosure: Disclosure;
  readonly countingSplits: Set<Site>;
  readonly cyclic: Set<Site>;
  /** The tasks whose runs some expression asks about. */
  readonly counted: Set<Site>;
  /** For each task that an `undoes` or a threshold may have undone, the roles that would ask. */
  readonly askers = new Map<Site, Set<string>>();
  readonly finalRoles: string[];
  /** The task after which a case cannot be cancelled, and the role that decides whether it can. */
  readonly lastChance?: Site;
  readonly cancelJudge: string;

  constructor(
    readonly layout: Layout,
    readonly placement: Placement,
    readonly numbers: Numbering,
  ) {
    const { sites, root, schema, initiator } = layout;
    this.disclosure = new Disclosure(layout, placement);
    this.countingSplits = new Set(placement.matched.values());
    this.cyclic = new Set(cycles(sites, successors).flat());
    this.counted = new Set(sites.flatMap(countedBy));
    for (const site of sites) {
      for (const named of [...undoneBy(site), ...trimmedBy(site)]) {
        this.askers.set(
          named,
          (this.askers.get(named) ?? new Set<string>()).add(placement.roleOf(site)),
        );
      }
    }
    this.finalRoles = this.rolesOf(sites.filter(({ task }) => task.final));
    this.lastChance = root.sites.find(({ task }) => task.name === schema.cancel.until);
    this.cancelJudge = this.lastChance ? placement.managerOf(this.lastChance) : initiator;
  }

  rolesOf(sites: Site[]): string[] {
    return [...new Set(sites.map((site) => this.placement.roleOf(site)))];
  }

  publication(writer: Writer, field: string): wire.Publication {
    const depth = writer === 'input' ? 0 : writer.net.depthOf(field);
    return {
      field: this.numbers.field(field),
      depth,
      readers: this.disclosure.readersOf(writer, field),
    };
  }

  /** `carried` are the fields whose versions a token may have when it sets out. */
  flow(net: NetLayout, place: number, target: string, carried: Iterable<string>): wire.Flow {
    const [user] = usersOf(net, place);
    const live = this.disclosure.liveAt(net, place);
    return {
      place: this.numbers.place(net, place),
      target,
      guarded: false,
      holder: user ? this.placement.managerOf(user) : null,
      drops: this.numbers.fields([...carried].filter((field) => !live.has(field))),
    };
  }

  region(site: Site): number {
    return this.numbers.task(at(this.placement.regionOf(site).sites, 0));
  }

  due({ afterMs, at: instant }: Due): wire.Due {
    return {
      afterMs: afterMs ?? null,
      at: instant ?? null,
      needs: this.numbers.fields(fieldsOf(instant)),
    };
  }
}

export function countedBy({ task, net }: Site): Site[] {
  const { counted } = historyUsedBy(task);
  return counted.length === 0 ? [] : net.sites.filter((other) => counted.includes(other.task.name));
}

function successors({ net, node }: Site): Site[] {
  return placesFedBy(node).flatMap((place) => sitesAt(net, at(net.graph.places, place).consumers));
}
