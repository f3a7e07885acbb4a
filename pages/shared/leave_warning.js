// Warns before the browser leaves a page that has unsaved work. The server reports that in the status cookie, which
// it sets on downloads and health checks, because a beforeunload handler cannot wait for a request.
(() => {
  const findMarker = () => document.getElementById("leave-warning");
  const refreshStatus = () => findMarker() && fetch("_stcore/health", { cache: "no-store" }).catch(() => {});
  refreshStatus();
  if (window.hasLeaveWarning) return;
  window.hasLeaveWarning = true;

  // A fragment rerun can change the work without redrawing the marker.
  new MutationObserver(refreshStatus).observe(document.querySelector(".stApp"), {
    attributeFilter: ["data-test-script-state"],
  });

  // Cancelling the navigation of a sign-out would leave the user signed in behind a page that says otherwise.
  addEventListener("click", (event) => event.target.closest(".st-key-sign-out") && findMarker()?.remove(), true);

  addEventListener("beforeunload", (event) => {
    const marker = findMarker();
    if (marker && document.cookie.includes(`${marker.dataset.cookie}=unsaved`)) event.preventDefault();
  });
})();
