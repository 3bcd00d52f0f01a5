// The page's side of `caliblab-offline.js`. Browsers allow none of it on plain http from elsewhere.

/** Keep this build's files for as long as this tab is open, whatever is deployed meanwhile. */
export function holdBuild() {
  const build = new URL(".", import.meta.url).href;
  navigator.locks?.request(build, { mode: "shared" }, () => new Promise(() => {})).catch(() => {});
}

/** Store the site. `<html data-offline>` then says that it works with the network off. */
export async function storeSite() {
  try {
    await navigator.serviceWorker.register("caliblab-offline.js");
    await navigator.serviceWorker.ready;
    document.documentElement.toggleAttribute("data-offline", true);
  } catch {
    // The lab works as any other page does.
  }
}
