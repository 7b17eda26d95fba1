import { isAbsolute, relative, sep } from 'node:path';

/** A path as people read it: from the working directory where it lies inside it, and with forward slashes. */
export function displayPath(file: string): string {
  if (!isAbsolute(file)) return file.replaceAll(sep, '/');
  const inside = relative(process.cwd(), file);
  const isOutside = inside === '..' || inside.startsWith(`..${sep}`) || isAbsolute(inside);
  return (isOutside ? file : inside || '.').replaceAll(sep, '/');
}
