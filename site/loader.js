// The one script that must work when the others fail to load.
import("./main.js").catch(() => {
  const [status, text, retry] = /** @type {HTMLElement[]} */ (
    ["status", "status-text", "retry"].map((id) => document.getElementById(id))
  );
  document.documentElement.dataset.state = "error";
  status.className = "speaking failed";
  text.textContent = "Python could not start. The page's scripts failed to load.";
  Object.assign(retry, { hidden: false, onclick: () => location.reload() });
});
document.getElementById("no-scripts")?.remove();
