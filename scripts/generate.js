// Generates the protobuf codecs and their types from proto/.
import { mkdirSync, readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { pbjs } from 'protobufjs-cli';

const sources = readdirSync('proto').filter((file) => file.endsWith('.proto'));
const unused = ['create', 'verify', 'convert', 'delimited', 'typeurl', 'service'];

mkdirSync('proto/generated', { recursive: true });
await promisify(pbjs.main)([
  ...['--target', 'static-module', '--wrap', 'esm', '--root', 'tutti', '--dts', '--null-semantics'],
  ...unused.map((feature) => `--no-${feature}`),
  ...['--out', 'proto/generated/messages.js'],
  ...sources.map((file) => `proto/${file}`),
]);
