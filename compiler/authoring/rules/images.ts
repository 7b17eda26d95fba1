/** Image names, split by the rules of containerd, CRI-O and Docker. */

export interface ImageReference {
  /** The host, with its port. `docker.io` if the image names none. */
  readonly registry: string;
  /** The path in the registry. Docker Hub's own images lie under `library/`. */
  readonly repository: string;
  /** `latest` if the image has neither a tag nor a digest, since that is what is pulled. */
  readonly tag: string | undefined;
  /** With its algorithm: `sha256:…`. */
  readonly digest: string | undefined;
}

/** A first segment is a host only if it could not be the start of a repository. */
export const HOST = /^(localhost|[^/]*[.:A-Z][^/]*)\//;
export const OFFICIAL_IMAGE = /^((index\.)?docker\.io\/)?[^/]*$/;
/** A colon before the last slash is that of a port, and one after `@` is that of the digest. */
const TAGGED = /^[^@]*:[^/@]*(@|$)/;

/** Splits `registry/repository:tag@digest`. A container of a template may have no image, which is read as `''`. */
export function parseImage(name = ''): ImageReference {
  // As one text, so that the CEL does not treat an absent name apart in each part.
  const image = ''.concat(name);
  const hasDigest = image.includes('@');
  const namesHost = HOST.test(image);
  const path = namesHost ? image.replace(/^[^/]*\//, '') : image;
  const untagged = hasDigest ? undefined : 'latest';
  return {
    registry: namesHost && !image.startsWith('index.docker.io/') ? firstMatch(image, /^[^/]*/) : 'docker.io',
    repository: (OFFICIAL_IMAGE.test(image) ? 'library/' : '') + firstMatch(path, /^[^:@]*/),
    tag: TAGGED.test(image) ? firstMatch(firstMatch(image, /^[^@]*/), /[^:]*$/) : untagged,
    digest: hasDigest ? firstMatch(image, /[^@]*$/) : undefined,
  };
}

/** This is CEL's `find`. */
function firstMatch(text: string, pattern: RegExp): string {
  return pattern.exec(text)?.[0] ?? '';
}
