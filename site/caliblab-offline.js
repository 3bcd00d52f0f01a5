// The service worker: it keeps a whole copy of the site, so that the lab works with the network off.
// It is written beside index.html, since a service worker can serve only what lies below it.

const service = /** @type {any} */ (self);
const HOME = /** @type {string} */ (service.registration.scope);
const ADDRESSES = [HOME, `${HOME}index.html`];
const BUILD = /assets\/[0-9a-f]{16}\//;
// A newer build that takes longer than this to arrive waits for the next visit.
const PATIENCE_MS = 2500;

const storedPage = () => caches.match(HOME, { cacheName: HOME });

/**
 * The address of the folder that a page takes its files from, which also names their cache.
 * @param {Response | null | undefined} page
 */
async function buildOf(page) {
  const folder = BUILD.exec((await page?.clone().text()) ?? "");
  return folder && HOME + folder[0];
}

/**
 * The server's page, or null if it is gone or has moved. A host may give it under either address,
 * and send the other there. No redirect is followed: a visit may not be answered with its result.
 */
async function servedPage() {
  for (const address of ADDRESSES) {
    // Not revalidated: two builds can bear one date, and the server would call the page unchanged.
    const page = await fetch(address, { cache: "no-store", redirect: "manual" });
    if (page.ok) return page;
    const gone = page.type === "opaqueredirect" || [403, 404, 410].includes(page.status);
    if (!gone) throw new Error(`${address} answers ${page.status}`);
  }
  return null;
}

/** The server's page. It replaces the stored one only when all of its files are stored too. */
async function update() {
  const page = await servedPage();
  const [build, previous] = [await buildOf(page), await buildOf(await storedPage())];
  if (!page || !build) {
    await service.registration.unregister(); // The lab has left, or another site has its address.
    await forgetAllBut([]);
    return page;
  }
  const [files, list] = [await caches.open(build), `${build}files.json`];
  if (!(await files.match(list))) {
    const names = /** @type {string[]} */ (await (await fetch(list)).json());
    await files.addAll([list, ...names.map((name) => build + name)]); // all or nothing
  }
  await (await caches.open(HOME)).put(HOME, page.clone());
  if (build !== previous) await forgetAllBut([HOME, build, previous]);
  return page;
}

/** Each open tab keeps its build too, by a lock that is named after it. @param {unknown[]} kept */
async function forgetAllBut(kept) {
  const { held = [] } = await navigator.locks.query();
  const wanted = [...kept, ...held.map((lock) => lock.name)];
  for (const name of await caches.keys()) {
    if (name.replace(BUILD, "") === HOME && !wanted.includes(name)) await caches.delete(name);
  }
}

/** @param {any} event */
async function visit(event) {
  const updated = update().catch(() => undefined);
  event.waitUntil(updated);
  const stored = await storedPage();
  if (!stored) return fetch(event.request);
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const page = await Promise.race([updated, late]);
  return page === null ? fetch(event.request) : (page ?? stored);
}

service.oninstall = (/** @type {any} */ event) =>
  event.waitUntil(update().then(() => service.skipWaiting()));
service.onactivate = (/** @type {any} */ event) => event.waitUntil(service.clients.claim());
service.onfetch = (/** @type {any} */ event) => {
  const { request } = event;
  const address = request.url.split(/[?#]/)[0];
  if (request.mode === "navigate" && ADDRESSES.includes(address)) {
    event.respondWith(visit(event));
  } else if (address.startsWith(HOME) && address.slice(HOME.length).search(BUILD) === 0) {
    const stored = caches.match(request, { ignoreVary: true });
    event.respondWith(stored.then((file) => file ?? fetch(request)));
  }
};
