package demo

import (
	"math/rand/v2"
	"strings"
)

type player struct {
	tag, name, avatar       string
	country, platform, kart string
	skill                   float64 // in standard deviations from the average
}

var (
	moods = strings.Fields(`Turbo Sleepy Cosmic Neon Grumpy Pixel Velvet Rogue Disco Frosty Atomic Sneaky Mega Wobbly Lucky
		Laser Spicy Quantum Dizzy Midnight Rusty Hyper Jolly Retro Fuzzy Thunder Mellow Glitchy Solar Tiny Dapper Feral
		Crispy Lunar Zesty Phantom Bouncy Chrome Salty Nimble Captain Doctor Stormy Polite Electric Humble Rocket Waffle`)
	creatures = strings.Fields(`Otter🦦 Fox🦊 Panda🐼 Squid🦑 Llama🦙 Sloth🦥 Badger🦡 Dodo🦤 Gecko🦎 Owl🦉 Shark🦈 Koala🐨
		Penguin🐧 Frog🐸 Tiger🐯 Crab🦀 Parrot🦜 Hedgehog🦔 Raccoon🦝 Flamingo🦩 Turtle🐢 Whale🐳 Bee🐝 Dragon🐲 Unicorn🦄 Snail🐌
		Robot🤖 Ghost👻 Cactus🌵 Taco🌮 Pickle🥒 Donut🍩 Mango🥭 Pretzel🥨 Noodle🍜 Comet🌠 Alien👾 Mammoth🦣 Beaver🦫 Octopus🐙`)
	countries = strings.Fields("US US US BR BR KR KR JP JP DE GB FR IN IN NG SE")
	platforms = strings.Fields("pc pc console mobile mobile")
	karts     = strings.Fields("bathtub hotrod hoverboard tractor")
	levels    = strings.Split("Lava Laundry,Moon Cheese Mine,Upside-Down Mall,Haunted Car Wash,Jelly Volcano,Sock Dimension,"+
		"Infinite Escalator,Duck Pond of Doom,Cardboard Castle,Spaghetti Junction,Zero-G Kitchen,The Floor Is Soup,"+
		"Neon Swamp,Clockwork Carrot,Bubble Wrap Bridge,Tiny Big Top,Submarine Disco,Marshmallow Siege", ",")
)

// newPlayers makes one of each creature in each mood.
func newPlayers(rng *rand.Rand) (players []player) {
	for _, mood := range moods {
		for _, word := range creatures {
			creature := strings.TrimRightFunc(word, func(r rune) bool { return r > 'z' })
			players = append(players, player{
				tag: strings.ToLower(mood + "_" + creature), name: mood + " " + creature, avatar: word[len(creature):],
				country: pick(rng, countries), platform: pick(rng, platforms), kart: pick(rng, karts), skill: rng.NormFloat64(),
			})
		}
	}
	rng.Shuffle(len(players), func(i, j int) { players[i], players[j] = players[j], players[i] }) // or cohorts would share a mood
	return players
}

// maxForm leaves room at the top for a visitor's score.
const maxForm = 3

// form is how well a player does in one round.
func (p player) form(rng *rand.Rand) float64 {
	form := 0.85*p.skill + 0.5*rng.NormFloat64()
	return min(form, maxForm-rng.Float64()/4)
}
