/** What a picture shows, whatever its format. All text is raw: each renderer escapes it. */
export interface Drawing {
  title: string;
  /** In the order in which they are given colours. */
  roles: string[];
  sheets: Sheet[];
}

/** One net. */
export interface Sheet {
  /** The root net has none. */
  title?: string;
  nodes: Node[];
  edges: Edge[];
  regions: Region[];
}

/** A `reference` stands for something that is drawn elsewhere, or that only a partner knows. */
export type Shape = 'work' | 'step' | 'timer' | 'subnet' | 'undo' | 'place' | 'start' | 'reference';

export interface Node {
  /** Unique within its sheet. */
  id: string;
  shape: Shape;
  name: string;
  role?: string;
  join?: string;
  split?: string;
  notes?: string[];
  /** Whether it has multiple instances. */
  multiple?: boolean;
  /** The id of a region of its sheet. */
  region?: string;
}

/** To add a kind, name it here and give it a look in `EDGE_STYLES`. */
export type EdgeKind = 'flow' | 'error' | 'deadline' | 'reminder' | 'undo' | 'milestone' | 'cancel';

export interface Edge {
  from: string;
  to: string;
  kind: EdgeKind;
  labels: string[];
}

export interface Region {
  id: string;
  manager: string;
}
