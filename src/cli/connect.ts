import { Client } from '../client/client.js';
import { apiAccess } from '../node/directory/api-address.js';

/** A client for the daemon of a directory on this machine. */
export function connect(dir: string): Client {
  return new Client(apiAccess(dir));
}
