// Starts Python while the page is still being read. It must work when the other scripts fail to load.

const parsed = new Promise((resolve) => {
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", resolve);
  else resolve(undefined);
});
parsed.then(() => document.getElementById("no-scripts")?.remove());

async function start() {
  const { Python } = await import("./python.js");
  const python = new Python();
  await parsed;
  const { lab } = await import("./main.js");
  lab.start(python);
}

start().catch(async () => {
  await parsed;
  const [status, text, retry] = /** @type {HTMLElement[]} */ (
    ["status", "status-text", "retry"].map((id) => document.getElementById(id))
  );
  document.documentElement.dataset.state = "error";
  status.className = "speaking failed";
  text.textContent = "Python could not start. The page's scripts failed to load.";
  Object.assign(retry, { hidden: false, onclick: () => location.reload() });
});
