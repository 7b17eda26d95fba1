import { setTimeout as sleep } from 'node:timers/promises';
import {
  causeOf,
  InputError,
  installedVersion,
  isJsonObject,
  parseJson,
  stringifyJson,
  type Json,
  type JsonObject,
} from '#base';
import type { Access, Credentials } from './credentials.js';
import { ClusterError } from './error.js';
import { exchange, impersonationHeaders, retryAfterMs, warningsOf, type Answer, type Impersonation } from './http.js';
import { textOf } from './fields.js';
import { getsCredentials, MOST_REDIRECTS, redirectOf } from './redirects.js';

export interface ClusterRequest {
  readonly method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: Json;
  readonly contentType?: string;
  readonly accept?: string;
  readonly as?: Impersonation;
  readonly dryRun?: boolean;
  readonly signal?: AbortSignal;
  /** For an API group that may be down: the server may be silent only for a short time, and is not asked again. */
  readonly isImpatient?: boolean;
}

export interface ClusterResponse {
  readonly status: number;
  readonly ok: boolean;
  /** The text, where it is not JSON. */
  readonly body: Json;
  readonly warnings: readonly string[];
}

export interface Endpoint {
  readonly context: string;
  readonly namespace: string;
  readonly url: URL;
  /** Whom the kubeconfig itself impersonates. */
  readonly as: Impersonation;
  readonly timeoutMs: number;
  /** For the requests that have none of their own. */
  readonly signal?: AbortSignal;
}

/** As many as client-go makes. */
const RETRIES = 10;
const LONGEST_WAIT_MS = 60_000;
const IMPATIENT_MS = 5000;

const NETWORK_CAUSES: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'the connection was refused',
  ECONNRESET: 'the connection was closed before the answer was complete',
  ENOTFOUND: 'no such host',
  EAI_AGAIN: 'the host name could not be looked up',
  EPROTO: 'it does not speak TLS',
};

export class Connection {
  readonly context: string;
  readonly server: string;
  readonly namespace: string;
  readonly #endpoint: Endpoint;
  readonly #credentials: Credentials;
  readonly #userAgent = `vapc/${installedVersion()}`;

  constructor(endpoint: Endpoint, credentials: Credentials) {
    this.context = endpoint.context;
    this.namespace = endpoint.namespace;
    this.server = endpoint.url.origin + endpoint.url.pathname.replace(/\/+$/, '');
    this.#endpoint = endpoint;
    this.#credentials = credentials;
  }

  /** Any answer is returned, but for 401, and 429 once the retries are used up. */
  async request(request: ClusterRequest): Promise<ClusterResponse> {
    for (let retries = 0; ; retries++) {
      const answer = await this.#sendSignedIn(request);
      const { status } = answer;
      const response = {
        status,
        ok: status >= 200 && status < 300,
        body: bodyOf(answer),
        warnings: warningsOf(answer),
      };
      if (status === 401) throw this.errorFor(request, response);

      const askedWait = retryAfterMs(answer);
      if (status !== 429 && (status < 500 || askedWait === undefined || request.isImpatient)) return response;
      const wait = askedWait ?? 1000;
      if (retries === RETRIES || wait > LONGEST_WAIT_MS) throw this.errorFor(request, response);
      await sleep(wait, undefined, { signal: request.signal ?? this.#endpoint.signal });
    }
  }

  /** The object that the server answers with. Anything else is an error. */
  async expect(request: ClusterRequest): Promise<JsonObject> {
    return this.objectOf(request, await this.request(request));
  }

  async get(path: string): Promise<JsonObject | undefined> {
    const response = await this.request({ path });
    return response.status === 404 ? undefined : this.objectOf({ path }, response);
  }

  objectOf(request: ClusterRequest, response: ClusterResponse): JsonObject {
    if (response.ok && isJsonObject(response.body)) return response.body;
    throw this.errorFor(request, response);
  }

  errorFor({ method = 'GET', path }: ClusterRequest, { status, ok, body }: ClusterResponse): ClusterError {
    const said = this.#credentials.redact(textOf(body, 'message') ?? (typeof body === 'string' ? body.trim() : ''));
    const cause = ok ? 'something that is no Kubernetes object' : `${status}${said && `: ${said.slice(0, 1000)}`}`;
    const helps: Record<number, string> = {
      401: `the credentials of context \`${this.context}\` are missing, wrong or expired; sign in again`,
      403: `ask for that right, or use another context than \`${this.context}\``,
      429: 'the server is overloaded; try again later',
    };
    return new ClusterError(`${this.server} answered ${method} ${path} with ${cause}`, { status, help: helps[status] });
  }

  close(): void {
    this.#credentials.close();
  }

  /** A token can expire during long work, so a 401 is tried once more with a fresh one. */
  async #sendSignedIn(request: ClusterRequest): Promise<Answer> {
    const access = await this.#credentials.access();
    const answer = await this.#sendFollowing(request, access);
    return answer.status === 401 ? this.#sendFollowing(request, await this.#credentials.access(access)) : answer;
  }

  /** Sends the request, and follows its redirects. */
  async #sendFollowing(request: ClusterRequest, access: Access): Promise<Answer> {
    const { method = 'GET', path, query = {}, dryRun } = request;
    const redirected = (how: string, help?: string): ClusterError =>
      new ClusterError(`${this.server} redirected ${method} ${path} ${how}`, { help });
    const signedIn = {
      ...access,
      headers: { ...access.headers, ...impersonationHeaders(request.as ?? this.#endpoint.as) },
    };
    let url = new URL(this.server + path);
    for (const [key, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(key, value);

    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      // A redirect that dropped the query would turn a dry run into a real write.
      if (dryRun) url.searchParams.set('dryRun', 'All');
      const isServer = getsCredentials(url, this.#endpoint.url);
      const answer = await this.#send(request, url, isServer ? signedIn : await this.#credentials.anonymousAccess(url));
      if (!isServer && (answer.status === 401 || answer.status === 403)) {
        const help = "credentials go only to the kubeconfig's own host; if you trust this one, make it the `server`";
        throw redirected(`to ${url.origin}, which answered ${answer.status}`, help);
      }
      const next = redirectOf(answer, method, url);
      if (next === undefined) return answer;
      if (url.protocol === 'https:' && next.protocol === 'http:')
        throw redirected(`to ${next.origin}, which has no TLS`);
      url = next;
    }
    throw redirected(`more than ${MOST_REDIRECTS} times`);
  }

  async #send(request: ClusterRequest, url: URL, { agent, headers: signIn }: Access): Promise<Answer> {
    const { method = 'GET', signal = this.#endpoint.signal, isImpatient } = request;
    const timeout = Math.min(this.#endpoint.timeoutMs, isImpatient ? IMPATIENT_MS : Infinity);
    const body = request.body === undefined ? undefined : stringifyJson(bodyToSend(request));
    const headers = {
      ...signIn,
      'User-Agent': this.#userAgent,
      Accept: request.accept ?? 'application/json',
      ...(body !== undefined && {
        'Content-Type': request.contentType ?? 'application/json',
        'Content-Length': Buffer.byteLength(body),
      }),
    };
    try {
      return await exchange(url, { method, agent, headers, signal, timeout }, body);
    } catch (error) {
      signal?.throwIfAborted();
      throw this.#unreachable(error, url);
    }
  }

  #unreachable(error: unknown, { origin }: URL): ClusterError {
    const { code = '' } = error as NodeJS.ErrnoException;
    const cause = NETWORK_CAUSES[code] ?? this.#credentials.redact(causeOf(error) || code);
    const help = /CERT|SIGNATURE|OSSL/.test(code)
      ? "check the kubeconfig's certificates, and its server's name"
      : 'check that the cluster is up, and that this is the context you mean';
    const place = origin === this.#endpoint.url.origin ? this.server : `${origin}, to which ${this.server} redirects`;
    return new ClusterError(`cannot reach ${place} (context \`${this.context}\`): ${cause}`, { help });
  }
}

/** The server ignores the query of a DELETE that has a body, and would really delete. */
function bodyToSend({ method, dryRun, body }: ClusterRequest): Json | undefined {
  return method === 'DELETE' && dryRun && isJsonObject(body) ? { ...body, dryRun: ['All'] } : body;
}

function bodyOf({ text }: Answer): Json {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof InputError) return text;
    throw error;
  }
}
