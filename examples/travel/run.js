// Runs the four companies in this one process, on loopback, and books three trips.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { addPartner, connect, initOrganization, startDaemon, untilActive } from 'tutti';

function booking(field, soldOutIn) {
  return ({ city }) => {
    console.log(`  ${field} in ${city}: ${city === soldOutIn ? 'none left' : 'booked'}`);
    return { [field]: city !== soldOutIn };
  };
}

function release(field) {
  return ({ city }, { undoes }) => {
    // A booking whose outcome is unknown is released too, to be safe.
    if (undoes.output?.[field] !== false) console.log(`  ${field} in ${city}: released`);
  };
}

const handlers = {
  agency: {
    'call-customer': ({ city }) => console.log(`  the customer hears that ${city} is off`),
    pay({ card }, { fail }) {
      if (card === 'expired') fail('DECLINED', 'the card has expired');
    },
  },
  airline: {
    'book-flight': booking('flight', 'Atlantis'),
    'release-flight': release('flight'),
    'issue-tickets': ({ city }) => ({ tickets: `two seats to ${city}` }),
  },
  hotel: { 'book-room': booking('room'), 'release-room': release('room') },
  rental: { 'book-car': booking('car', 'Venice'), 'release-car': release('car') },
};

const folder = mkdtempSync(join(tmpdir(), 'tutti-travel-'));
const log = { info() {}, warn() {}, error: (_, message) => console.error(message) };
const companies = [];
for (const org of Object.keys(handlers)) {
  const dir = join(folder, org);
  const card = await initOrganization({
    dir,
    org,
    listen: '/ip4/127.0.0.1/tcp/0',
    api: '127.0.0.1:0',
  });
  companies.push({ dir, card, daemon: await startDaemon({ dir, handlers: handlers[org], log }) });
}
for (const { dir, card } of companies) {
  for (const other of companies)
    if (other.card !== card) addPartner(dir, other.card, { autoAccept: true });
  await connect(dir).reloadPartners();
}

const agency = connect(join(folder, 'agency'));
const source = readFileSync(new URL('travel.yaml', import.meta.url), 'utf8');
await untilActive(agency, await agency.publish({ source }));

for (const input of [
  { wishes: ['Venice', 'Oslo'], card: 'valid' },
  { wishes: ['Oslo'], card: 'expired' },
  { wishes: ['Atlantis'], card: 'valid' },
]) {
  console.log(`A trip to ${input.wishes.join(' or ')}, on a card that is ${input.card}:`);
  const { status, output, code } = await agency.start({ schema: 'travel', input, waitMs: 60_000 });
  console.log(`  => ${[status, output?.tickets ?? code ?? []].flat().join(': ')}\n`);
}

await Promise.all(companies.map(({ daemon }) => daemon.stop()));
rmSync(folder, { recursive: true });
