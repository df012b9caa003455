FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN make build VERSION=$VERSION

# The registry fetches with git, over HTTPS and SSH.
FROM debian:stable-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git openssh-client \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --create-home skillpkg \
 && install -d -o skillpkg -m 700 /data
COPY --from=build /src/bin/ /usr/local/bin/
USER 10001
ENV SKILLPKG_REGISTRY_DATA=/data SKILLPKG_REGISTRY_LISTEN=:8080 SKILLPKG_REGISTRY_LOG_FORMAT=json
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["skillpkg-registry"]
CMD ["serve"]
