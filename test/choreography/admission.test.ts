import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Batch, Frame, Order, Recall, Status } from '#proto';
import { laneOf } from '../../src/choreography/channel/lane.js';
import { Link } from '../../src/choreography/channel/link.js';
import { World } from '../../src/simulation/world.js';
import { compiled, RELAY } from '../support/schemas.js';
import { framesSent } from '../support/simulated.js';

/** A case that waits at b, and the token that b would honestly send to c. */
function setUp() {
  const warnings: string[] = [];
  const world = new World({
    orgs: ['a', 'b', 'c'],
    observe: (notice) => notice.kind === 'warning' && warnings.push(notice.message),
  });
  world.deploy(compiled(RELAY));
  const caseId = world.call('a', { kind: 'start', schema: 'relay', input: { n: 1 } })?.id ?? '';
  world.settle();

  const saved = new Map(world.peers.map(({ org, disk }) => [org, disk.restore().lanes]));
  world.cut('b', 'c');
  const id = world.peer('b').offers()[0]?.id ?? '';
  world.call('b', { kind: 'claim', id, leaseMs: 1000 });
  world.call('b', { kind: 'complete', id, completion: { id, output: { x: 2 } }, byHandler: false });
  const honest = framesSent(world).find(({ from }) => from === 'b')?.frame as Frame;

  /** Takes over an organization's end of its channel to c, and sends these frames over it. */
  const forge = (from: string, ...frames: (Frame.$Properties | Uint8Array)[]) => {
    const link = new Link(
      'c',
      'forger',
      saved.get(from)?.filter(({ partner }) => partner === 'c') ?? [],
    );
    world.peer(from).crash();
    world.transmit = (sender, to, envelope) => {
      if (sender !== 'c' || to !== from) return;
      link.receive(envelope, 0);
      replies.push(...link.deliver(0, 1));
    };
    const replies: { frame: Uint8Array }[] = [];
    const exchange = () => {
      link.seal({ batches: [], lanes: [] });
      for (const envelope of link.takeEnvelopes(0))
        world.call('c', { kind: 'envelope', from, envelope });
    };
    exchange();
    for (const frame of frames) {
      link.add(laneOf(caseId), frame instanceof Uint8Array ? frame : Frame.encode(frame).finish());
    }
    exchange();
    return replies.map(({ frame }) => Frame.decode(frame).refusal?.reason);
  };
  const copy = (change: (frame: Frame & { token: object; header: object }) => void) => {
    const frame = Frame.decode(Frame.encode(honest).finish());
    change(frame as never);
    return frame;
  };
  return { world, warnings, caseId, honest, forge, copy, offers: () => world.peer('c').offers() };
}

describe("a partner's frame", () => {
  it('takes effect if it is what the partition expects', () => {
    const { forge, honest, offers } = setUp();
    expect(forge('b', honest)).toEqual([]);
    expect(offers()).toMatchObject([{ task: 'second', input: { x: 2 } }]);
  });

  type Change = Parameters<ReturnType<typeof setUp>['copy']>[0];
  const task = compiled(RELAY)
    .partitions.flatMap(({ tasks }) => tasks)
    .find(({ role }) => role === 'c')?.id;
  const ref = { scope: '', task, work: '0123456789abcdef' };
  const petition = { by: null, reason: 'because' };
  const instead =
    (body: object): Change =>
    (frame) =>
      Object.assign(frame, { token: null, ...body });
  it.each<[string, string, Change, string]>([
    [
      'a token on the flow of another role',
      'a',
      (frame) => (frame.values = []),
      'a holds no role that may send it',
    ],
    ['a field that it may not write', 'a', () => undefined, 'a may not write "x"'],
    ['a token for a place elsewhere', 'b', (frame) => (frame.token.place = 99), 'no place 99'],
    [
      'malformed credit',
      'b',
      (frame) => (frame.token.credit = '1/99999999'),
      'credit is malformed',
    ],
    ['a second message', 'b', (frame) => (frame.ask = petition), 'more than one message'],
    ['a malformed scope', 'b', (frame) => (frame.token.scope = '/x'), 'scope is malformed'],
    [
      'a value of the wrong type',
      'b',
      (frame) => Object.assign(frame.values[0] ?? {}, { json: '"two"' }),
      '"x" must be number',
    ],
    [
      'a value that is not JSON',
      'b',
      (frame) => Object.assign(frame.values[0] ?? {}, { json: '{' }),
      'JSON',
    ],
    [
      'an oversized value',
      'b',
      (frame) => Object.assign(frame.values[0] ?? {}, { json: '1'.repeat(3e6) }),
      'the limit is',
    ],
    [
      'a header that the initiator did not sign',
      'b',
      (frame) => (frame.header.key = 'other'),
      'a has not vouched',
    ],
    [
      'a version that was not accepted',
      'b',
      (frame) => (frame.header.deployment = 'b/0'),
      'not accepted here',
    ],
    ['no header', 'b', (frame) => Object.assign(frame, { header: null }), 'not known here'],
    [
      'an ending that is not its to announce',
      'b',
      instead({ end: { status: Status.COMPLETED } }),
      'holds no role',
    ],
    [
      'a cancellation that is not its to make',
      'b',
      instead({ stop: { scope: '', end: { status: Status.CANCELLED } } }),
      'holds no role',
    ],
    [
      'a withdrawal of work that it does not manage',
      'b',
      instead({ withdraw: ref }),
      'holds no role',
    ],
    [
      'a request to cancel that the schema does not allow it',
      'b',
      instead({ cancel: petition }),
      'holds no role',
    ],
    [
      'a suspension, which only the initiator may order',
      'b',
      instead({ pause: { on: true, petition } }),
      'holds no role',
    ],
    [
      'a step of a rollback',
      'b',
      instead({ order: { wave: '', step: Order.Step.APPLY, petition } }),
      'holds no role',
    ],
    [
      'a call to undo everything',
      'b',
      instead({ recall: { round: '', kind: Recall.Kind.ALL, scope: '' } }),
      'holds no role',
    ],
  ])('is refused, with a reply, if it holds %s', (_, from, change, reason) => {
    const { world, forge, copy, warnings } = setUp();
    expect(forge(from, copy(change))).toEqual([expect.stringContaining(reason)]);
    expect(warnings).toEqual([expect.stringContaining(`Refused a frame from ${from}`)]);
    expect(world.peer('c').disk.journals.size).toBe(0);
  });

  it('cannot start the same work twice by repeating a token under a new number', () => {
    const { forge, honest, offers } = setUp();
    forge('b', honest, honest);
    expect(offers()).toHaveLength(1);
  });

  it('never blocks its lane or damages the case, however it is garbled', () => {
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });
    fc.assert(
      fc.property(fc.array(edits, { minLength: 20, maxLength: 20 }), (garblings) => {
        const { world, forge, honest, offers } = setUp();
        const garbled = garblings.map((changes) => {
          const bytes = Uint8Array.from(Frame.encode(honest).finish());
          for (const [index, byte] of changes) bytes[index % bytes.length] = byte;
          return bytes;
        });
        forge('b', honest, ...garbled);
        expect(offers()).toContainEqual(expect.objectContaining({ input: { x: 2 } }));
        expect(world.peer('c').disk.shelf.size).toBe(0);
      }),
      { seed: 1, numRuns: 50 },
    );
  });

  it('is dropped with its whole envelope if a batch cannot be read', () => {
    const { world, warnings } = setUp();
    const positions = Array.from({ length: 9 }, () => ({ number: 0, hash: '' }));
    const batches = [Batch.encode({ lane: 1, number: 1, previous: '' }).finish().subarray(0, 5)];
    const envelope = { epoch: 'x', echo: '', greeting: false, positions, batches };
    world.call('c', { kind: 'envelope', from: 'b', envelope });
    expect(warnings).toEqual([expect.stringContaining('Refused an envelope from b')]);
  });
});
