// Loaded ahead of a measured program. The peak is that of the whole process, threads included.
if (require('node:worker_threads').isMainThread) {
  process.on('exit', () => console.error(process.resourceUsage().maxRSS * 1024));
}
