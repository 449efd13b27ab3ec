"""A page with sliders and a live preview. Only `page` and `server` need Gradio."""
