import type { Fields } from '../../api/types.js';

const PLACEHOLDER = /\$\{input\.([^}]+)\}/g;

/** Throws unless this is an HTTP address whose host no input can change. It never quotes the address. */
export function checkTemplate(template: string): void {
  const [fixed = ''] = template.split('${input.');
  const isHostFixed = fixed === template || /^https?:\/\/[^/?#]+[/?]/i.test(fixed);
  if (!isHostFixed) throw new Error('Its url may take input only in its path and query.');
  if (!/^https?:/i.test(fixed) || !URL.canParse(fixed))
    throw new Error('Its url must be an address that starts with http:// or https://.');
}

/** `${input.order.number}` is one segment of the path or one value of the query, whatever it holds. */
export function fillTemplate(template: string, input: Fields): URL {
  return new URL(
    template.replace(PLACEHOLDER, (_, path: string) => {
      const value = path.split('.').reduce(memberOf, input);
      const isPlain = ['string', 'number', 'boolean'].includes(typeof value);
      // No escape keeps "." and ".." from moving up the path.
      if (isPlain && !/^\.{0,2}$/.test(String(value))) return encodeURIComponent(String(value));
      throw new Error(`the url needs "${path}", which is missing, empty, or no plain value`);
    }),
  );
}

function memberOf(holder: unknown, key: string): unknown {
  const has = typeof holder === 'object' && holder !== null && Object.hasOwn(holder, key);
  return has ? (holder as Fields)[key] : undefined;
}
