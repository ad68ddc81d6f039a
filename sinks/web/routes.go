package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"

	"laggard/topics"
)

// StatusPath is where a server answers with its [Status].
const StatusPath = "/api/v1/status"

const (
	mostRows      = 1000
	mostIncidents = 100
)

func route(mux *http.ServeMux, s *Store, fresh func() Freshness) {
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		setHeaders(w, "text/html; charset=utf-8")
		_ = writePage(w, s.cluster, nil) // it fails only if the reader has gone
	})
	mux.HandleFunc("GET "+StatusPath, func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, s.status(fresh()))
	})
	mux.HandleFunc("GET /api/v1/heatmap", func(w http.ResponseWriter, r *http.Request) {
		offset, badOffset := strconv.Atoi(cmp.Or(r.FormValue("offset"), "0"))
		limit, badLimit := strconv.Atoi(cmp.Or(r.FormValue("limit"), "100"))
		if cmp.Or(badOffset, badLimit) != nil || offset < 0 || limit < 0 || limit > mostRows {
			answer(w, http.StatusBadRequest, problem{"give an offset of 0 or more, and a limit from 0 to " + strconv.Itoa(mostRows)})
			return
		}
		answer(w, http.StatusOK, s.heatMap(selection{r.FormValue("match"), offset, limit, mostIncidents}, fresh()))
	})
	mux.HandleFunc("GET /api/v1/node", func(w http.ResponseWriter, r *http.Request) {
		c, ok := s.charts(topics.HostName(r.FormValue("host")))
		if !ok {
			answer(w, http.StatusNotFound, problem{"there is no recent verdict on that host: " + StatusPath + " lists the nodes"})
			return
		}
		answer(w, http.StatusOK, c)
	})
	for _, rest := range []string{"/api", "/api/"} {
		mux.HandleFunc(rest, func(w http.ResponseWriter, r *http.Request) { refuse(mux, w, r) })
	}
}

// refuse stands in for the mux's own 404 and 405, which are plain text.
func refuse(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	if _, asGet := mux.Handler(&http.Request{Method: http.MethodGet, URL: r.URL}); asGet != r.Pattern {
		w.Header().Set("Allow", "GET, HEAD")
		answer(w, http.StatusMethodNotAllowed, problem{"the API is read-only: use GET"})
		return
	}
	answer(w, http.StatusNotFound, problem{"there is no such route: /api/v1/ has status, heatmap and node"})
}

type problem struct {
	Error string `json:"error"`
}

func answer(w http.ResponseWriter, code int, doc any) {
	setHeaders(w, "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(doc) // it fails only if the reader has gone
}

func setHeaders(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
}
