const charts = JSON.parse(document.getElementById("charts").textContent);
for (const [id, chart] of Object.entries(charts)) {
  Plotly.newPlot(id, chart.data, chart.layout, {
    responsive: true,
    displaylogo: false,
    showSendToCloud: false,
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]],
    displayModeBar: id === "map" ? "hover" : false,
  });
}

// On a touch screen a drag should scroll the page, not zoom the map.
if (charts.map && matchMedia("(pointer: coarse)").matches) Plotly.relayout("map", { dragmode: false });

document.querySelectorAll(".legend button").forEach((button, trace) => {
  button.addEventListener("click", () => {
    const visible = button.getAttribute("aria-pressed") === "false";
    button.setAttribute("aria-pressed", visible);
    Plotly.restyle("map", { visible }, [trace]);
  });
});

// Charts do not follow the paper's width by themselves.
function setWidths(page) {
  for (const id of Object.keys(charts)) {
    const half = document.getElementById(id).parentElement.matches(".pair:has(> :nth-child(2))");
    Plotly.relayout(id, { width: page && (half ? page / 2 - 8 : page), height: charts[id].layout.height });
  }
}
addEventListener("beforeprint", () => setWidths(680));
addEventListener("afterprint", () => setWidths(null));
