FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/laurel ./cmd/laurel \
 && mkdir /data && mkdir -m 1777 /out/tmp \
 && install -D -m 644 -t /out/etc/ssl/certs /etc/ssl/certs/ca-certificates.crt

FROM scratch
COPY --from=build /out /
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
# These addresses are not loopback, so the server starts only with a password.
ENV LAUREL_DATA=/data LAUREL_LISTEN=:6379 LAUREL_HTTP=:8379
VOLUME /data
EXPOSE 6379 8379
ENTRYPOINT ["/laurel"]
CMD ["serve"]
