import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeProject } from '../../support/project.js';

/** A self-signed certificate, made by openssl, for names such as `IP:127.0.0.1,DNS:api.test`. */
export function certificateFor(t, names) {
  const cwd = makeProject(t);
  const command = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=mock';
  execFileSync('openssl', [...command.split(' '), '-addext', `subjectAltName=${names}`], { cwd, stdio: 'ignore' });
  const [cert, key] = ['cert', 'key'].map((name) => readFileSync(join(cwd, name), 'utf8'));
  return { tls: { cert, key, requestCert: true, rejectUnauthorized: false }, caFile: join(cwd, 'cert') };
}
