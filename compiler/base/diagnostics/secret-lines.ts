/**
 * Keeps secrets out of code frames. A frame is often of a file that does not parse, so this goes by the text alone,
 * and it hides a whole document where in doubt.
 */
import { readFileSync, statSync } from 'node:fs';

const LARGEST_QUOTED_FILE = 16 * 2 ** 20;

/** A place in a packed file is one in the unpacked text. */
const GZIP_MARK = '\x1f';
const SOURCE_CODE = /\.[cm]?[jt]sx?$/;
const ABOUT_SECRETS = /\bkind\W{1,9}(?:Secret|SecretList|TokenRequest|TokenReview)\b|"resource":\s*"secrets"/;
const HAS_VALUES = /\b(?:data|token)\b/;
/** A Secret in plain text, a patch of one, a generator of one, a kubeconfig or an audit log, also quoted or in gzip and base64. */
const ALWAYS_SECRET =
  /\bstringData\b|path\W+\/data\/|\bsecretGenerator\b|\bcurrent-context\b|\b(?:auditID|requestURI|[oO]bjectRef|protoPayload)(?:\\*"|:)|"H4sI/;
/** kubectl prints `data` before `kind`, so a file that is cut short may not say that it is a Secret. */
const BASE64_DATA = /\bdata\W{1,99}[\w.-]{1,253}["']?:\s*["']?[A-Za-z\d+/]{8}/;

/** The lines of a file that a report may quote. There are none if it cannot be read, and the report stands without. */
export function codeLinesOf(file: string): string[] {
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > LARGEST_QUOTED_FILE) return [];
    const bytes = readFileSync(file);
    const encoding = bytes[0] === 0xff ? 'utf-16le' : bytes[0] === 0xfe ? 'utf-16be' : 'utf-8';
    return linesWithoutSecrets(file, new TextDecoder(encoding).decode(bytes));
  } catch {
    return [];
  }
}

/** The lines of a file, with those of each YAML document that may hold a secret left empty. */
export function linesWithoutSecrets(file: string, text: string): string[] {
  const linesOf = (part: string): string[] => part.split('\n');
  const normal = text.replace(/\r\n?/g, '\n');
  if (text.startsWith(GZIP_MARK)) return [];
  if (SOURCE_CODE.test(file)) return linesOf(normal);
  const isFileAboutSecrets = ABOUT_SECRETS.test(normal);
  return normal.split(/\n(?=---(?:\s|$))/).flatMap((document) => {
    // A fixture can take its kind from a base in another document.
    const isAboutSecrets = /\bkind\b/.test(document) ? ABOUT_SECRETS.test(document) : isFileAboutSecrets;
    const isHidden =
      (isAboutSecrets && HAS_VALUES.test(document)) ||
      ALWAYS_SECRET.test(document) ||
      (BASE64_DATA.test(document) && !document.includes('ConfigMap'));
    return isHidden ? linesOf(document).fill('') : linesOf(document);
  });
}
